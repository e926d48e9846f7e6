import type { AuthInfo, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { secretId } from "../../../protocol/ids.js";
import { cancelledBy } from "../messages.js";
import { callerOf, contextFor, type Service } from "./options.js";
import { buildServer } from "./server.js";

type Session = {
  readonly transport: WebStandardStreamableHTTPServerTransport;
  readonly expiry: NodeJS.Timeout;
  auth: AuthInfo | undefined;
  /** Its requests whose responses are still open. */
  open: number;
};

export type Incoming = {
  readonly request: Request;
  readonly authInfo: AuthInfo | undefined;
  readonly parsedBody: unknown;
  /** Resolves when the response has ended or the client has gone. */
  readonly ended: Promise<void>;
};

export function refusal(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }, { status, headers });
}

/** Clients of 2025 cancel a call and answer a question in a separate request, which must reach the same server. */
export class Sessions {
  /** The least recently used comes first. */
  readonly #all = new Map<string, Session>();

  constructor(
    private readonly service: Service,
    private readonly limits: { maxSessions: number; sessionTimeout: number },
  ) {}

  async start(incoming: Incoming): Promise<Response> {
    if (!this.#makeRoom()) return refusal(503, "Too many sessions are busy. Try again later.", { "retry-after": "5" });
    const id = secretId();
    const transport = new this.service.sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => this.#end(id),
    });
    const expire = (): unknown => (session.open > 0 ? expiry.refresh() : this.#end(id));
    const expiry = setTimeout(expire, this.limits.sessionTimeout).unref();
    const session: Session = { transport, expiry, auth: incoming.authInfo, open: 0 };
    this.#use(id, session, incoming);
    await buildServer(this.service).connect(transport);
    const response = await transport.handleRequest(incoming.request, incoming);
    if (!response.ok) await this.#end(id);
    return response;
  }

  async continue(id: string, incoming: Incoming): Promise<Response> {
    const session = this.#all.get(id);
    if (!session || !(await this.#belongsTo(session, incoming.authInfo)) || !this.#all.has(id)) {
      return refusal(404, "There is no such session. Initialize a new one.");
    }
    this.#use(id, session, incoming);
    const response = await session.transport.handleRequest(incoming.request, incoming);
    // A cancelled request gets no answer, so nothing else would end its stream.
    const cancelled = cancelledBy(incoming.parsedBody);
    if (response.ok && cancelled !== undefined) session.transport.closeSSEStream(cancelled);
    return response;
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#all.keys(), (id) => this.#end(id)));
  }

  #use(id: string, session: Session, { ended }: Incoming): void {
    this.#all.delete(id);
    this.#all.set(id, session);
    session.open++;
    void ended.then(() => {
      session.open--;
      if (this.#all.has(id)) session.expiry.refresh();
    });
  }

  async #belongsTo(session: Session, auth: AuthInfo | undefined): Promise<boolean> {
    if (session.auth?.token === auth?.token) return true;
    const { service } = this;
    const identify = async (one: AuthInfo | undefined): Promise<string> =>
      callerOf(service, one, await contextFor(service, one));
    if ((await identify(session.auth)) !== (await identify(auth))) return false;
    session.auth = auth;
    return true;
  }

  #makeRoom(): boolean {
    if (this.#all.size < this.limits.maxSessions) return true;
    for (const [id, { open }] of this.#all) {
      if (open > 0) continue;
      void this.#end(id);
      return true;
    }
    return false;
  }

  async #end(id: string): Promise<void> {
    const session = this.#all.get(id);
    this.#all.delete(id);
    clearTimeout(session?.expiry);
    await session?.transport.close();
  }
}
