import { Component, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

// A reply is parsed again for each piece that streams in, so a very long one is shown as plain text.
const LONGEST_PARSED = 30_000;

const PLUGINS = [remarkGfm];

/** Only links to other sites work, because a relative link would carry the token in this page's address. */
function Link({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: Link,
  // Show an image as a link. Fetching it would send whatever the model put in its URL to a stranger.
  img: ({ src, alt }) => <Link href={src}>{alt ? `Image: ${alt}` : "Image"}</Link>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre: ({ children }) => (
    <pre className="code" tabIndex={0}>
      {children}
    </pre>
  ),
};

/** A class, since only a class can catch an error in drawing, as on quotes nested thousands deep. */
class Reply extends Component<{ text: string }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    const { text } = this.props;
    if (this.state.hasFailed || text.length > LONGEST_PARSED) return <p className="prose">{text}</p>;
    return (
      <div className="markdown">
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </div>
    );
  }
}

/** What a model wrote. HTML in it stays text, and nothing is fetched. */
export const Markdown = memo(Reply);
