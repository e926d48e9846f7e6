import type { Writable } from "node:stream";
import type { RequestId, Transport } from "@modelcontextprotocol/server";
import type { Toolbox } from "../../../core.js";
import { cancelledBy } from "../messages.js";
import { report, type ServerArguments, serviceOf } from "./options.js";
import { importStdioSdk } from "./sdk.js";
import { buildServer } from "./server.js";

export type Serving = {
  /** Stops serving, and cancels the calls that are running. */
  close(): Promise<void>;
  /** Resolves once serving has stopped, for whatever reason. */
  readonly closed: Promise<void>;
};

/** How long running calls get to answer once the input has ended. */
const GRACE = 5000;

/**
 * Serves a toolbox on standard input and output, to a client of either revision, until the input ends. Meanwhile
 * whatever is written through `console` or `process.stdout` goes to standard error.
 */
export async function serveStdio<Context>(
  box: Toolbox<Context>,
  ...[options]: ServerArguments<Context>
): Promise<Serving> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  const { Writable } = process.getBuiltinModule("node:stream");
  const output = new Writable({ write: (chunk: Buffer, _encoding, done) => write(chunk, done) });
  // A failed write reaches `output` through its callback. Unheard here, it would also end the process.
  stdout.on("error", () => {});
  stdout.write = stderr.write.bind(stderr);
  const restore = (): unknown => (stdout.write = write);
  const starting = serveTo("serveStdio()", box, options, output);
  starting.then(({ closed }) => closed).then(restore, restore);
  return starting;
}

/** Reads requests from standard input, and writes to `output`. */
export async function serveTo(
  taker: string,
  box: unknown,
  options: object | undefined,
  output: Writable,
): Promise<Serving> {
  const { sdk, stdio } = await importStdioSdk(taker);
  const service = serviceOf(taker, sdk, box, options);
  const input = new (process.getBuiltinModule("node:stream").PassThrough)();
  const transport = new stdio.StdioServerTransport(input, output);
  const handle = stdio.serveStdio(() => buildServer(service), {
    transport,
    onerror: (error) => report(service, error),
  });
  const answered = watchRequests(transport);

  // The SDK stops at the end of its input, which would lose the answers to requests that were piped in.
  const finish = (): void => {
    const timer = setTimeout(() => input.end(), GRACE);
    setImmediate(() => void answered().then(() => input.end()));
    void closed.then(() => clearTimeout(timer));
  };
  const closed = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      process.stdin.off("end", finish).unpipe(input).pause();
      resolve();
    };
  });
  process.stdin.once("end", finish).pipe(input, { end: false });
  return { close: () => handle.close(), closed };
}

/** Gives a function that resolves when no request waits for its answer. */
function watchRequests(transport: Transport): () => Promise<void> {
  const waiting = new Set<RequestId | undefined>();
  let wake = (): void => {};
  const settle = (id: RequestId | undefined): void => {
    if (waiting.delete(id) && waiting.size === 0) wake();
  };
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    // A subscription is a request that is answered only at the end.
    if ("method" in message && "id" in message && message.method !== "subscriptions/listen") waiting.add(message.id);
    settle(cancelledBy(message));
    onmessage?.(message, extra);
  };
  transport.send = async (message, options) => {
    await send(message, options);
    if (!("method" in message)) settle(message.id);
  };
  return () => (waiting.size === 0 ? Promise.resolve() : new Promise((resolve) => (wake = resolve)));
}
