import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { callsIn, settled, textsIn, until, userMessage, visitor } from "../../http/client.js";
import { openDesk } from "../../http/desk.js";
import { requireProgram } from "../../support/programs.js";
import { serveWithHono } from "./serve.js";

type Worker = { ready: Promise<URL>; dispose(): Promise<void> };

async function serveWithWorkerd(): Promise<string> {
  const entryPoints = [join(import.meta.dirname, "worker.ts")];
  const bundle = await build({ entryPoints, bundle: true, format: "esm", conditions: ["workerd"], write: false });
  const { Miniflare } = requireProgram("miniflare") as { Miniflare: new (options: object) => Worker };
  const script = bundle.outputFiles[0]?.text;
  const worker = new Miniflare({
    cf: false,
    host: "127.0.0.1",
    modules: true,
    script,
    compatibilityDate: "2025-01-01",
  });
  onTestFinished(() => worker.dispose());
  return (await worker.ready).origin;
}

test.for([
  ["Hono on Node", () => serveWithHono(openDesk({ maxBodyBytes: 10_000 }).handle)],
  ["workerd", serveWithWorkerd],
] as const)("both handlers run under %s", async ([, serve]) => {
  const server = { handle: fetch, origin: await serve() };
  const [ann, sam] = [visitor(server, "user=ann"), visitor(server, "staff=sam")];
  const chat = ann.chat({
    onToolCall: ({ toolCall: { toolCallId } }) =>
      void chat.addToolOutput({ tool: "locate", toolCallId, output: "Oslo" }),
  });
  await chat.sendMessage({ text: '/refund {"amount":400}' });
  await chat.sendMessage({ text: "/locate" });
  await settled(chat);
  expect(textsIn(chat.messages).at(-1)).toBe("Result: Oslo");
  expect(await (await sam.fetch("/api/review")).text()).toContain("<title>Approvals</title>");
  await sam.decide((await sam.pauses())[0]?.id, { approved: true, input: { amount: 90 } });
  expect(callsIn(await ann.history())[0]?.output).toContain("paid ann 90");

  // The first connection drops, a second joins the turn, and a third stops it.
  void chat.sendMessage({ text: "/hold" });
  await until(() => expect(textsIn(chat.messages).at(-1)).toBe("One "));
  await chat.stop();
  const again = ann.chat({ messages: await ann.history() });
  const joined = again.resumeStream();
  await until(() => expect(textsIn(again.messages).at(-1)).toBe("One "));
  expect(await (await ann.post("/api/chat/chat/stop", {})).json()).toEqual({ stopped: true });
  await joined;
  expect([again.status, again.lastMessage?.metadata]).toEqual(["ready", { status: "aborted" }]);

  const hello = { id: "other", messages: [userMessage("Hi")] };
  expect((await ann.post("/api/chat", hello, { origin: server.origin })).status).toBe(200);
  expect((await ann.post("/api/chat", hello, { origin: "https://other.example" })).status).toBe(403);
  // A small limit, since a server that refuses a large body may close the connection while the client still writes.
  expect((await ann.post("/api/chat", { ...hello, padding: "x".repeat(10_000) })).status).toBe(413);
});
