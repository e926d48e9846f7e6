import type { Injections } from "../context/keys.js";
import type { HostValues, InjectedValues, NoContext } from "../context/needs.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import { buildTool, type Tool } from "./built-tool.js";
import { compileTool, type LooseDefinition } from "./compile.js";
import type { ToolOptions } from "./definition.js";
import { configFor, PASSED_ON, type RunnableConfig } from "./runnable-config.js";

type Found<Document> = readonly Document[] | PromiseLike<readonly Document[]>;

export type Retriever<Document, Injected = NoContext> =
  | ((query: string, injected: Injected & RunnableConfig) => Found<Document>)
  | { invoke(query: string, config: never): Found<Document> };

export type RetrieverToolOptions<Document, Inject extends Injections> = Omit<
  ToolOptions<{ query: string }, Document[], InjectedValues<Inject>, HostValues<Inject>>,
  "effect" | "toModel"
> & {
  name: string;
  description: string;
  /** By default a string as it is, else its `pageContent`, `text` or `content`, else its JSON. */
  format?: (document: Document) => string;
  /** Between documents. The default is a blank line. */
  separator?: string;
  inject?: Inject;
};

const INPUT = {
  type: "object",
  properties: { query: { type: "string", description: "What to look for." } },
  required: ["query"],
  additionalProperties: false,
};

/**
 * Turns a search into a tool with one argument, `query`. The model sees the documents' text, and the result's
 * `artifact` is the documents.
 */
export function retrieverTool<Document, Inject extends Injections = NoContext>(
  retriever: Retriever<Document, NoInfer<InjectedValues<Inject>>>,
  options: RetrieverToolOptions<Document, Inject>,
): NoInfer<Tool<{ query: string }, Document[], HostValues<Inject>>> {
  const { format = textOfDocument, separator = "\n\n", inject, ...rest } = options;
  if (typeof retriever !== "function" && typeof retriever?.invoke !== "function") {
    throw new SetupError(
      `Tool "${options.name}" needs a retriever: a function of the query, or an object with invoke().`,
    );
  }
  const definition: LooseDefinition = {
    ...(rest as ToolOptions & { name: string }),
    effect: "read",
    input: INPUT,
    inject: { ...inject, ...PASSED_ON },
    execute(input, injected) {
      const { query } = input as { query: string };
      const { config, declared } = configFor(injected);
      if (typeof retriever !== "function") return retriever.invoke(query, config as never);
      return retriever(query, { ...config, ...declared } as InjectedValues<Inject> & RunnableConfig);
    },
    toModel(value) {
      const documents = value as Document[];
      return documents.length > 0
        ? documents.map((document) => format(document)).join(separator)
        : "No documents were found.";
    },
  };
  return buildTool(compileTool(definition));
}

function textOfDocument(document: unknown): string {
  const text = isRecord(document) ? (document.pageContent ?? document.text ?? document.content) : document;
  return typeof text === "string" ? text : JSON.stringify(document);
}
