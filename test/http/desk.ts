// A small support desk behind both handlers. It needs nothing of Node, so that it also runs on workerd.
import {
  agent,
  clientTool,
  fromContext,
  memoryStore,
  type Model,
  runtime,
  steps,
  type Store,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { chatHandler, type HandlerOptions, reviewHandler } from "toolhaft/http";
import { z } from "zod";

export const SECRET = "s3cret";

/**
 * A user's `/name {json}` lines become calls, `/hold` writes a word and waits, `/fail` fails until it is mended, and
 * any other text is echoed. Results are repeated, word by word.
 */
function obedientModel() {
  const controls = { isHeld: true, isBroken: true, requests: [] as string[] };
  const model: Model = {
    async generate({ messages, onDelta, signal }) {
      controls.requests.push(JSON.stringify(messages));
      const last = messages.at(-1);
      const said = last?.role === "user" && !last.late ? textOf(last) : "";
      if (said === "/fail" && controls.isBroken) throw new Error(`The key ${SECRET} was refused.`);
      if (said === "/hold") {
        onDelta?.({ type: "text", text: "One " });
        while (controls.isHeld && !signal?.aborted) await new Promise((resolve) => setTimeout(resolve, 10));
        onDelta?.({ type: "text", text: "moment." });
        return { text: "One moment.", calls: [], finish: "stop" };
      }
      // Every call has the same id, as with some servers.
      const calls = Array.from(said.matchAll(/^\/(?!fail)(\w+) ?(.*)$/gm), ([, name = "", sent], index) => ({
        id: `call_${index}`,
        name,
        arguments: sent || "{}",
      }));
      let text = calls.length > 0 ? "On it." : `You said: ${said}`;
      if (last?.role === "tool") text = `Result: ${last.results.map(textOf).join(", ")}`;
      if (last?.role === "user" && last.late) text = `News: ${textOf({ content: last.content.slice(1, 2) })}`;
      for (const word of text.split(/(?<= )/)) onDelta?.({ type: "text", text: word });
      return { text, calls, finish: "stop" };
    },
  };
  return { model, controls };
}

function toolsFor(done: string[], eventIds: string[]) {
  const user = fromContext<string>();
  const note = (text: string): string => (done.push(text), text);
  const amount = z.object({ amount: z.number().positive() });
  const cancel = tool({
    name: "cancel",
    description: "Cancel an order.",
    approval: { from: "caller", message: "Really?" },
    input: z.object({ order: z.string().default("17") }),
    execute: ({ order }) => note(`cancelled ${order}`),
  });
  return [
    cancel,
    tool({
      name: "refund",
      description: "Refund an order.",
      input: amount,
      inject: { user },
      approval: { from: "reviewer", message: "Refunds need a supervisor." },
      execute: ({ amount }, { user }) => note(`paid ${user} ${amount}`),
    }),
    tool({ name: "wipe", description: "Wipe the account.", approval: true, execute: () => note("wiped") }),
    tool({
      name: "close",
      description: "Close the account.",
      effect: "idempotent",
      inject: { tools: runtime.tools.required() },
      execute: (_input, { tools }) => tools.call(cancel, { order: "all" }),
    }),
    tool({
      name: "book",
      description: "Book a delivery.",
      inject: { steps },
      async execute(_input, { steps }) {
        const day = await steps.ask("day", { message: "Which day?", schema: z.enum(["mon", "tue"]) });
        const hour = await steps.ask("hour", { message: "Which hour?", schema: z.number() });
        return steps.run("book", () => note(`booked ${day} ${hour}`));
      },
    }),
    tool({
      name: "ship",
      description: "Ship an order.",
      inject: { steps },
      execute: (_input, { steps }) => steps.wait("pickup", { schema: z.string(), start: (id) => eventIds.push(id) }),
    }),
    clientTool({
      name: "locate",
      description: "Ask the browser.",
      output: z.string().refine((city) => city !== "Atlantis"),
    }),
    tool({
      name: "lookup",
      description: "Look up an order.",
      effect: "read",
      execute: () => ({ status: "sent", cost: SECRET }),
      toModel: ({ status }) => JSON.stringify({ status }),
    }),
    tool({
      name: "chart",
      description: "Draw a chart.",
      execute: () => ({ at: new Date(0), cost: SECRET }),
      toModel: () => "A chart was shown.",
      toUi: ({ at }) => ({ year: at.getUTCFullYear() }),
    }),
    tool({ name: "crash", description: "Fail.", effect: "read", execute: () => Promise.reject(new Error(SECRET)) }),
  ] as const;
}

/** The cookie `user` says who chats, and `staff` who reviews. The reviewer "junior" may not decide a refund above 100. */
export function openDesk({ store = memoryStore(), ...options }: HandlerOptions & { store?: Store } = {}) {
  const [done, eventIds, errors, kept] = [[] as string[], [] as string[], [] as unknown[], [] as Promise<void>[]];
  const { model, controls } = obedientModel();
  const box = toolbox(toolsFor(done, eventIds), { store, actor: ({ user }) => user });
  const support = agent({ name: "support", model, tools: box });
  const cookie = ({ headers }: Request, name: string) =>
    new RegExp(`${name}=(\\w+)`).exec(headers.get("cookie") ?? "")?.[1];
  const shared = { onError: (error: unknown) => errors.push(error), ...options };
  const chat = chatHandler(support, {
    ...shared,
    context(request) {
      const user = cookie(request, "user");
      return user === undefined ? undefined : { user };
    },
    waitUntil: (turn) => kept.push(turn),
  });
  const review = reviewHandler(support, {
    ...shared,
    context: (user) => ({ user }),
    reviewer(request) {
      const id = cookie(request, "staff");
      return id ? { id, may: ({ input }) => id !== "junior" || (input as { amount: number }).amount <= 100 } : null;
    },
  });
  const handle = (request: Request): Promise<Response> =>
    (request.url.includes("/api/review") ? review : chat)(request);
  return { handle, store, box, support, model: controls, done, eventIds, errors, kept };
}

export type Desk = ReturnType<typeof openDesk>;
