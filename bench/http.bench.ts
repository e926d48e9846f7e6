// 200 chats at once over loopback HTTP: chatHandler beside the route that the AI SDK's manual gives.
// Each server is a process of its own, so that its CPU time is not mixed with that of the clients.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DefaultChatTransport, readUIMessageStream, type UIMessage } from "ai";
import { median, report } from "./measure.js";

const CHATS = 200;
const TURNS = 5;
const ROUNDS = 3;
const SERVERS = {
  "AI SDK route, nothing stored": "sdk",
  "chatHandler, memory": "memory",
  "chatHandler, SQLite": "sqlite",
};

/** Gives the milliseconds of each turn. */
async function chat(api: string, chatId: string): Promise<number[]> {
  const transport = new DefaultChatTransport({ api });
  const messages: UIMessage[] = [];
  const times: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ id: `m${turn}`, role: "user", parts: [{ type: "text", text: "Where is my order?" }] });
    const startedAt = performance.now();
    const request = {
      chatId,
      messages,
      trigger: "submit-message",
      messageId: undefined,
      abortSignal: undefined,
    } as const;
    let reply: UIMessage | undefined;
    for await (reply of readUIMessageStream({ stream: await transport.sendMessages(request), terminateOnError: true }));
    times.push(performance.now() - startedAt);
    if (!reply || !/"status":"sent".*word 29/.test(JSON.stringify(reply))) throw new Error("A reply is not whole.");
    messages.push(reply);
  }
  return times;
}

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
const entrants = [];
for (const [name, kind] of Object.entries(SERVERS)) {
  const server = fork(join(import.meta.dirname, "http-server.ts"), [kind, join(folder, "chats.db")]);
  const [api] = (await once(server, "message")) as [string];
  const usage = async () => (server.send(""), (await once(server, "message"))[0] as { cpu: number; rss: number });
  entrants.push({ name, server, api, usage, cpu: [] as number[], times: [] as number[], rss: 0 });
}
// The first round warms the code up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const entrant of entrants) {
    const before = await entrant.usage();
    const times = await Promise.all(
      Array.from({ length: CHATS }, (_, index) => chat(entrant.api, `${round}-${index}`)),
    );
    const { cpu, rss } = await entrant.usage();
    if (round === 0) continue;
    entrant.cpu.push((cpu - before.cpu) / (CHATS * TURNS));
    entrant.times.push(...times.flat());
    entrant.rss = rss;
  }
}
for (const { server } of entrants) server.kill();
rmSync(folder, { recursive: true });

const baseline = median(entrants[0]?.cpu ?? []);
report(
  `${CHATS} chats at once, ${TURNS} turns each`,
  entrants.map(({ name, cpu, times, rss }) => ({
    Server: name,
    "Server CPU, ms a turn": median(cpu),
    Ratio: median(cpu) / baseline,
    "Median turn, ms": median(times),
    "Server memory, MB": rss / 1e6,
  })),
);
