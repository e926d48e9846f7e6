// A random program of tools that call one another, and a model that asks again whenever it is told that nothing ran.
import { agent, clientTool, type Middleware, type Model, runtime, type Siblings, type Steps, steps } from "toolhaft";
import { type Store, type Tool, tool, toolbox, ToolError, type ToolResult } from "toolhaft";
import { z } from "zod";

export type Random = { below(count: number): number; pick<T>(...choices: T[]): T };

/** Mulberry32. fast-check's generators would take most of the time of 100,000 histories. */
export function seeded(seed: number): Random {
  function below(count: number): number {
    seed = (seed + 0x6d2b79f5) | 0;
    let bits = Math.imul(seed ^ (seed >>> 15), seed | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) % count;
  }
  return { below, pick: (...choices) => choices[below(choices.length)]! };
}

const PAYMENTS = ["pay", "pay", "pay_approved", "pay_reviewed"] as const;
const PARENTS = ["idempotent", "idempotent", "write", "stepped", "stepped", "delegate"] as const;
const STEPS = ["run", "ask", "wait"] as const;

export type Node = {
  id: number;
  kind: (typeof PAYMENTS | typeof PARENTS | typeof STEPS)[number] | "look" | "browser";
  /** A payment that breaks has been made, and one that declines has not. */
  fate: "works" | "declines" | "breaks";
  children: Node[];
  isParallel: boolean;
  catches: boolean;
};

/** Adds a random tree to `nodes`, each at the index of its id. */
export function grow(random: Random, nodes: Node[], depth: number, parent?: Node): Node {
  const leaves = [...PAYMENTS, "look", "browser", ...(parent?.kind === "stepped" ? [...STEPS, ...STEPS] : [])] as const;
  const isParent = depth > 0 && random.below(parent ? 3 : 5) > (parent ? 1 : 0);
  const node: Node = {
    id: nodes.length,
    kind: isParent ? random.pick(...PARENTS) : random.pick(...leaves),
    fate: random.pick("works", "works", "works", "works", "works", "works", "declines", "breaks"),
    children: [],
    isParallel: random.pick(true, false),
    catches: random.pick(true, false, false),
  };
  nodes.push(node);
  if (isParent)
    for (let left = random.pick(1, 2, 2, 3); left > 0; left--) node.children.push(grow(random, nodes, depth - 1, node));
  return node;
}

export function saysNothingRan(result: ToolResult): boolean {
  return result.status === "error" && result.error.code !== "outcome_unknown" && !result.error.completed;
}

export type Deploy = "first" | "stricter schema" | "tools removed" | "middleware refuses";

/** The world outside one process. */
export type Outside = {
  nodes: readonly Node[];
  /** Has the real effect, unless the process has died. */
  pay: (node: Node) => void;
  told: (node: Node, result: ToolResult) => void;
  /** Differs each time, so a parent that is given a fresh value in place of the logged one makes another payment. */
  look: () => Date;
};

const MOST_ASKS = 3;
const input = z.object({ node: z.number(), memo: z.string().default("") });
const description = "A tool under test.";

export function callFor({ id, kind }: Node, memo = ""): { name: string; arguments: object } {
  return {
    name: kind === "delegate" ? `delegate_${id}` : kind,
    arguments: kind === "delegate" ? { input: "Go." } : { node: id, memo },
  };
}

/** Asks for all of the nodes at once, and again for each that it is told did not run. */
function modelFor(wanted: readonly Node[], { nodes, told }: Outside): Model {
  return {
    async generate({ messages }) {
      const last = messages.at(-1)!;
      const answers =
        last.role === "tool" ? last.results.map((result) => ({ result, node: nodes[Number(result.callId)]! })) : [];
      for (const { node, result } of answers) told(node, result);
      const again = answers.filter(({ result }) => saysNothingRan(result)).map(({ node }) => node);
      const asked = last.role === "user" ? wanted : messages.length < 2 * MOST_ASKS ? again : [];
      return { text: "Done.", finish: "stop", calls: asked.map((node) => ({ id: String(node.id), ...callFor(node) })) };
    },
  };
}

export function deploy(version: Deploy, store: Store, roots: readonly Node[], outside: Outside) {
  const { nodes } = outside;
  const common = {
    description,
    input: version === "stricter schema" ? input.refine(({ node }) => node % 2 === 1) : input,
  };

  function pay(node: Node): string {
    if (node.fate === "declines") throw new ToolError("Declined.");
    outside.pay(node);
    if (node.fate === "breaks") throw new Error("The connection was reset.");
    return "Paid.";
  }

  async function perform(parent: Node, tools: Siblings, own?: Steps): Promise<string> {
    let memo = "";
    const start = async (node: Node): Promise<unknown> => {
      const name = `step ${node.id}`;
      if (node.kind === "run") return own!.run(name, () => pay(node));
      if (node.kind === "ask") return own!.ask(name, { message: "Well?", schema: z.string() });
      if (node.kind === "wait") return own!.wait(name, { start: () => pay(node), expiresIn: 2 * 86_400_000 });
      const { name: toolName, arguments: given } = callFor(node, memo);
      const value = await tools.call(toolName, given);
      if (node.kind === "look") memo += (value as Date).getTime();
      return value;
    };
    const run = (node: Node): Promise<unknown> => (parent.catches ? start(node).catch(() => "caught") : start(node));
    if (parent.isParallel) await Promise.all(parent.children.map(run));
    else for (const child of parent.children) await run(child);
    if (parent.fate === "declines") throw new ToolError("Gave up.");
    return "Finished.";
  }

  const payment = { ...common, execute: ({ node }: { node: number }) => pay(nodes[node]!) };
  const inject = { tools: runtime.tools.required() };
  const plain = [
    tool({ ...payment, name: "pay" }),
    tool({ ...payment, name: "pay_approved", approval: true }),
    tool({ ...payment, name: "pay_reviewed", approval: { from: "reviewer", expiresIn: 2 * 86_400_000 } }),
    tool({ ...common, name: "look", effect: "read", execute: outside.look }),
    clientTool({ ...common, name: "browser", effect: "read" }),
    ...(["idempotent", "write"] as const).map((effect) =>
      tool({
        ...common,
        name: effect,
        effect,
        inject,
        approval: ({ node }) => node % 5 === 0,
        execute: ({ node }, { tools }) => perform(nodes[node]!, tools),
      }),
    ),
    tool({
      ...common,
      name: "stepped",
      inject: { ...inject, steps },
      execute: ({ node }, { tools, steps }) => perform(nodes[node]!, tools, steps),
    }),
  ];
  // Children have higher ids, so an agent's toolbox can hold the agents below it.
  const agents: Tool<{ input: string }, string>[] = [];
  for (const { id, kind, children } of nodes.toReversed()) {
    if (kind !== "delegate") continue;
    const inner = agent({ model: modelFor(children, outside), tools: toolbox([...plain, ...agents]) });
    agents.push(inner.asTool({ name: `delegate_${id}`, description, approval: id % 3 === 0 }));
  }

  const refuse: Middleware = () => Promise.reject(new ToolError("Try again later."));
  const all = toolbox([...plain, ...agents], { store, middleware: version === "middleware refuses" ? [refuse] : [] });
  const box = version === "tools removed" ? all.filter(({ name }) => name.length % 2 === 0) : all;
  return { box, desk: agent({ name: "desk", model: modelFor(roots, outside), tools: box }) };
}
