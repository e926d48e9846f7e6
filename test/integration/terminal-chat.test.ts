import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ledger, TOOLS } from "../cli/fixture.js";
import { toolhaft } from "../support/command.js";
import { type ProviderServer, providerServer, type Script } from "../support/provider-server.js";
import { type Terminal, terminal } from "../support/terminal.js";

const PROMPT = /\n>$/;
const KEYS = { OPENAI_API_KEY: "test", ANTHROPIC_API_KEY: "test", GOOGLE_API_KEY: "test" };

async function serve(...replies: Script[]): Promise<ProviderServer> {
  const server = await providerServer(...replies);
  onTestFinished(async () => {
    await server.close();
    expect(server.refusals).toEqual([]);
  });
  return server;
}

async function chatWith({ url }: ProviderServer, env: Record<string, string> = {}): Promise<Terminal> {
  const person = terminal(`toolhaft chat ${TOOLS} --model openai:local --base-url ${url}/v1`, { ...KEYS, ...env });
  await person.shows(PROMPT);
  return person;
}

test("a person sees text, calls and progress, approves a call, and the next turn remembers", async () => {
  const { env, paid } = ledger();
  const calls = [
    { name: "wait", arguments: { milliseconds: 1 } },
    { name: "pay", arguments: { amount: 60 } },
  ];
  const server = await serve(
    { text: "One moment.", calls },
    { text: "It is paid." },
    { text: "You are welcome." },
    { text: "Hello." },
  );
  const person = await chatWith(server, env);
  person.type("Pay 60");
  await person.shows(/Approve\? \[y\/N\]$/);
  expect(paid()).toEqual([]);
  person.type("y");
  await person.shows(/It is paid\.\n\n>$/);
  for (const line of ["One moment.", '→ pay {"amount":60}', "wait: halfway", "✓ pay  ok", "Paid 60."]) {
    expect(person.screen()).toContain(line);
  }
  person.type("Thanks");
  await person.shows(/welcome\.\n\n>$/);
  person.type("/new");
  person.type("Hi");
  await person.shows(/Hello\.\n\n>$/);
  person.press("C-d");
  await person.shows("[status 0]");
  expect(server.requests.map(({ messages }) => (messages as unknown[]).length)).toEqual([1, 4, 6, 1]);
  expect(paid()).toEqual([60]);
});

test("Ctrl-C cancels a stream, a tool and a question, and the chat goes on", async () => {
  const { env, paid } = ledger();
  const server = await serve(
    { text: "This reply will never be finished.", hang: true },
    { calls: [{ name: "wait", arguments: { milliseconds: 600_000 } }] },
    { calls: [{ name: "pay", arguments: { amount: 60 } }] },
    { text: "Still here." },
  );
  const person = await chatWith(server, env);
  for (const sign of ["This reply will", "wait: halfway", "Approve?"]) {
    person.type("Go");
    await person.shows(sign);
    person.press("C-c");
    await person.shows(new RegExp(`${sign}[^]*Cancelled\\.\\n\\n>$`));
  }
  person.type("Hello?");
  await person.shows(/Still here\.\n\n>$/);
  person.press("C-c");
  await person.shows("[status 0]");
  expect(paid()).toEqual([]);
});

test("a line typed ahead does not answer a question", async () => {
  const { env, paid } = ledger();
  const server = await serve(
    { calls: [{ name: "wait", arguments: { milliseconds: 1500 } }] },
    { calls: [{ name: "pay", arguments: { amount: 60 } }] },
    { text: "Not paid." },
    { text: "Why what?" },
  );
  const person = await chatWith(server, env);
  person.type("Go");
  person.type("y");
  await person.shows(/Approve\? \[y\/N\]$/);
  person.type("n");
  await person.shows(/Not paid\.\n\n> y\nWhy what\?/);
  expect(paid()).toEqual([]);
});

test("control characters from the model, a tool's result and its log are shown, not obeyed", async () => {
  const erase = "\u001b[2K\rgone";
  const server = await serve(
    { text: `said${erase}`, calls: [{ name: "echo", arguments: { text: `kept${erase}` } }] },
    { text: "End." },
  );
  const person = await chatWith(server);
  person.type("Go");
  await person.shows("End.");
  const spelled = "\\u001b[2K\\u000dgone";
  for (const start of ["\nsaid", "\nlogged kept", "\n  kept"]) expect(person.screen()).toContain(start + spelled);
});

test("a provider's error is shown, and its message does not spoil the next turn", async () => {
  const server = await serve({ status: 400, text: "That is too long." }, { text: "Better." });
  const person = await chatWith(server);
  person.type("First");
  await person.shows(/error: .*That is too long\.\n\n>$/);
  person.type("Second");
  await person.shows("Better.");
  expect(server.requests[1]?.messages).toEqual([{ role: "user", content: "Second" }]);
});

test.for([
  ["openai", "/v1"],
  ["openai-responses", "/v1"],
  ["anthropic", ""],
  ["gemini", ""],
])("through a pipe, %s makes calls, and none can be approved by the next line", async ([provider, path]) => {
  const { env, paid } = ledger();
  const calls = [5, 60].map((amount) => ({ name: "pay", arguments: { amount } }));
  const server = await serve({ calls }, { text: "Half done." }, { text: "Pardon?" });
  const words = ["chat", TOOLS, "--model", `${provider}:any`, "--base-url", `${server.url}${path}`];
  const { status, stdout } = await toolhaft(words, { input: "Pay\ny\n", env: { ...env, ...KEYS } });
  expect(stdout).toContain("✗ pay  approval_required");
  expect(stdout).toMatch(/Half done\.\nPardon\?\n$/);
  expect([status, paid()]).toEqual([0, [5]]);
});

test("--thread goes on with a conversation in the store, and says so if there is no store", async () => {
  const server = await serve({ text: "Hello, Ana." }, { text: "Ana." });
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-chat-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const words = ["chat", TOOLS, "--model", "openai:any", "--model-url", `${server.url}/v1`, "--thread", "mine"];
  expect((await toolhaft(words, { input: "Hi\n", env: KEYS })).stderr).toContain("Add --store FILE");
  for (const input of ["I am Ana\n", "Who am I?\n"])
    await toolhaft([...words, "--store", join(folder, "chat.db")], { input, env: KEYS });
  expect(server.requests[1]?.messages).toMatchObject(
    ["I am Ana", "Hello, Ana.", "Who am I?"].map((content) => ({ content })),
  );
});

test("a tool's question is a prompt", async () => {
  const server = await serve({ calls: [{ name: "book", arguments: {} }] }, { text: "See you then." });
  const tools = join(import.meta.dirname, "chat-question.ts");
  const person = terminal(`toolhaft chat ${tools} --model openai:local --model-url ${server.url}/v1`, KEYS);
  await person.shows(PROMPT);
  person.type("Book");
  await person.shows(/Which day\?[^]*Answer:$/);
  person.type("tue");
  await person.shows("See you then.");
  expect(JSON.stringify(server.requests[1])).toContain("Booked for tue.");
});
