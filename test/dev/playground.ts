import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import type { ApprovalView, Catalog, Span, Trace, Update } from "../../src/cli/dev/views.js";
import { type CommandOptions, startCommand } from "../support/command.js";

export type Playground = { url: URL; child: ChildProcessWithoutNullStreams; terminal: () => string };

export function until<Value>(check: () => Value): Promise<NonNullable<Exclude<Value, false>>> {
  return vi.waitUntil(check, { timeout: 30_000, interval: 20 }) as Promise<NonNullable<Exclude<Value, false>>>;
}

/** Starts `toolhaft dev`, and stops it when the test ends. */
export async function startPlayground(words: readonly string[], options?: CommandOptions): Promise<Playground> {
  const child = startCommand(["dev", ...words], options);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => (output += chunk));
  const address = await until(() => {
    if (child.exitCode !== null) throw new Error(output);
    return /is at (\S+)\n/.exec(output)?.[1];
  });
  return { url: new URL(address), child, terminal: () => output };
}

/** Does what the page does, with no browser. */
export class Visitor {
  /** Every byte that the server has sent. */
  heard = "";
  catalog: Catalog | undefined;
  approvals: ApprovalView[] = [];
  readonly traces = new Map<string, Trace>();
  readonly spans = new Map<string, Span>();

  constructor(private readonly url: URL) {
    const socket = new WebSocket(this.#address("updates"));
    socket.on("message", (data: Buffer) => {
      this.heard += data.toString();
      this.#apply(JSON.parse(data.toString()) as Update);
    });
    onTestFinished(() => socket.terminate());
  }

  async post<Answer = { traceId: string }>(action: string, body: object = {}): Promise<Answer> {
    const response = await fetch(this.#address(action), { method: "POST", body: JSON.stringify(body) });
    const text = await response.text();
    this.heard += text;
    if (!response.ok) throw new Error(`${response.status} ${text}`);
    return JSON.parse(text) as Answer;
  }

  async start(name: string, input: object = {}): Promise<string> {
    return (await this.post("call", { name, arguments: JSON.stringify(input) })).traceId;
  }

  async ended(traceId: string): Promise<Trace & { spans: Span[] }> {
    const trace = await until(() => this.traces.get(traceId)?.status !== "running" && this.traces.get(traceId));
    return { ...trace, spans: [...this.spans.values()].filter((span) => span.traceId === traceId) };
  }

  async call(name: string, input?: object): Promise<Trace & { spans: Span[] }> {
    return this.ended(await this.start(name, input));
  }

  #address(action: string): URL {
    return new URL(`/api/${action}${this.url.search}`, this.url);
  }

  #apply({ catalog, approvals, traces = [], spans = [], dropped = [] }: Update): void {
    this.catalog = catalog ?? this.catalog;
    this.approvals = approvals ?? this.approvals;
    for (const trace of traces) this.traces.set(trace.id, trace);
    for (const span of spans) this.spans.set(span.id, span);
    for (const id of dropped) this.traces.delete(id);
  }
}
