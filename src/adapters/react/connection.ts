import { DefaultChatTransport, type UIMessage } from "ai";
import { answersIn } from "./parts.js";

export type RequestSettings = {
  /** Added to every request, such as for a bearer token. */
  headers?: Record<string, string>;
  /** `"include"` sends cookies to a handler on another origin. */
  credentials?: RequestCredentials;
};

/** The server understood the request and refused it, so sending it again would not help. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly statusCode: number,
  ) {
    super(message);
  }
}

/** The page's requests to the handler. */
export class Connection {
  /** The answers that the server has taken since the thread was last read. */
  readonly delivered = new Set<string>();
  /** Settles once the server has begun the latest turn, or has failed to. */
  latestSend: Promise<unknown> = Promise.resolve();

  constructor(readonly settings: () => RequestSettings) {}

  async fetch(url: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
    const { headers, credentials } = this.settings();
    const all = new Headers(init.headers);
    for (const [name, value] of Object.entries(headers ?? {})) all.set(name, value);
    const response = await fetch(url, { ...init, headers: all, credentials });
    if (response.ok) return response;
    const message = (await response.text()) || `The server answered with ${response.status}.`;
    throw response.status < 500 ? new Refused(message, response.status) : new Error(message);
  }

  /** A thread that nothing has been sent to does not exist yet. */
  async history<Message>(url: string): Promise<Message[]> {
    try {
      return (await (await this.fetch(url)).json()) as Message[];
    } catch (error) {
      if (error instanceof Refused && error.statusCode === 404) return [];
      throw error;
    }
  }

  hasUnsentAnswers(messages: readonly UIMessage[]): boolean {
    return answersIn(messages).some((answer) => !this.delivered.has(answer));
  }

  transport<Message extends UIMessage>(api: string): DefaultChatTransport<Message> {
    let answers: string[] = [];
    return new DefaultChatTransport({
      api,
      // The server has the history. It needs only what is new, and the message that its reply will go on with.
      prepareSendMessagesRequest: ({ id, messages: all, trigger, messageId, body }) => {
        answers = answersIn(all);
        const messages = all.filter((each) => each === all.at(-1) || each.id === messageId || answersIn([each])[0]);
        return { body: { ...body, id, messages, trigger, messageId } };
      },
      fetch: async (url, init) => {
        const sending = this.fetch(url, init);
        if (init?.method !== "POST") return sending;
        const carried = answers;
        this.latestSend = sending.catch(() => {});
        const response = await sending;
        for (const answer of carried) this.delivered.add(answer);
        return response;
      },
    });
  }
}
