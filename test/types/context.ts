// Never run: the compiler is the test. Each expected error fails the check if it does not occur.
import { type } from "arktype";
import {
  agent,
  type ContextOf,
  fromContext,
  type Model,
  retrieverTool,
  runtime,
  type Tool,
  tool,
  toolbox,
  type Toolbox,
} from "toolhaft";
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import { z } from "zod";

type User = { id: string };
type Db = { query(): number };
declare const ann: User;
declare const pool: Db;
declare const model: Model;
const [user, db] = [fromContext<User>(), fromContext<Db>()];
const call = { id: "1", name: "refund", arguments: "{}" };
const described = { name: "t", description: "d" };

const refund = tool({
  ...described,
  input: z.object({ amount: z.number(), note: z.string().default("") }),
  inject: { user, db, locale: fromContext<string>().optional(), key: runtime.idempotencyKey, run: runtime.run },
  approval: ({ amount }, { user }) => amount > 50 && user.id !== "",
  enabled: ({ user }) => user.id !== "",
  async execute(input, injected) {
    expectTypeOf(input).toEqualTypeOf<{ amount: number; note: string }>();
    expectTypeOf(injected.locale).toEqualTypeOf<string | undefined>();
    expectTypeOf(injected.key).toEqualTypeOf<string>();
    // @ts-expect-error A bare call has no run.
    String(injected.run.step);
    // @ts-expect-error It was not declared.
    String(injected.signal);
    return { amount: input.amount };
  },
  toModel: (receipt) => receipt.amount.toFixed(),
});

expectTypeOf(refund.invoke({ amount: 1 }, { context: { user: ann, db: pool, more: 1 } })).toEqualTypeOf<
  Promise<{ amount: number }>
>();
// @ts-expect-error No context.
void refund.invoke({ amount: 1 });
// @ts-expect-error No db.
void refund.invoke({ amount: 1 }, { context: { user: ann } });
// @ts-expect-error The wrong input.
void refund.invoke({ amount: "1" }, { context: { user: ann, db: pool } });
// @ts-expect-error A tool has no execute.
String(refund.execute);

// Every kind of schema and function.
const plain = tool({ ...described, input: { type: "object" }, execute: ({ n }: { n: number }) => n });
expectTypeOf(plain).toEqualTypeOf<Tool<{ n: number }, number>>();
expectTypeOf(
  tool({ ...described, input: type({ n: "number" }), execute: ({ n }) => n }).invoke({ n: 1 }),
).resolves.toBeNumber();
expectTypeOf(tool({ ...described, input: v.string(), execute: (text) => text }).invoke("")).resolves.toBeString();
expectTypeOf(
  tool({
    ...described,
    async *execute() {
      yield 1;
      return "end";
    },
    toModel: (text) => text.trim(),
  }).invoke(),
).resolves.toBeString();
expectTypeOf(
  tool({ ...described, output: z.object({ id: z.number() }), execute: () => ({ id: 1, more: 2 }) }).invoke(),
).resolves.toEqualTypeOf<{ id: number }>();
expectTypeOf(tool({ ...described, output: { type: "number" }, execute: () => 1 }).invoke()).resolves.toBeNumber();
declare const describeUser: (user: User) => string;
tool({ ...described, inject: { user }, execute: async (_, { user }) => user, toModel: describeUser });
// @ts-expect-error It takes another value.
tool({ ...described, inject: { db }, execute: (_, { db }) => db, toModel: describeUser });
// @ts-expect-error The annotation disagrees with the schema.
tool({ ...described, input: z.object({ n: z.number() }), execute: ({ n }: { n: string }) => n });
tool({
  ...described,
  inject: { ...runtime, run: runtime.run.withState<{ count: number }>().required() },
  async execute(_, { run, tools }) {
    expectTypeOf(run.state.count).toBeNumber();
    expectTypeOf(await tools?.call(plain, { n: 1 })).toEqualTypeOf<number | undefined>();
    // @ts-expect-error The wrong input for a sibling.
    await tools?.call(plain, { n: "1" });
  },
});

// A toolbox needs what its tools need.
const box = toolbox([refund, plain], {
  actor: ({ user }) => user.id,
  middleware: [(seen, next) => (seen.context.db.query(), next(seen))],
});
expectTypeOf<ContextOf<typeof box>>().toEqualTypeOf<{ user: User; db: Db; locale?: string | undefined }>();
void toolbox([plain]).execute(call);
void box.execute(call, {
  context: new (class {
    user = ann;
    get db(): Db {
      return pool;
    }
  })(),
});
// @ts-expect-error No context.
void box.execute(call);
// @ts-expect-error A mistyped value.
void box.executeAll([call], { context: { user: "ann", db: pool } });
// @ts-expect-error A mistyped optional value.
void box.resume("id", { context: { user: ann, db: pool, locale: 1 } });
// @ts-expect-error Nesting, filtering and prefixing keep the needs.
void toolbox([box.filter(() => true).prefix("x")]).execute(call, { context: { user: ann } });
// @ts-expect-error So does an agent.
void agent({ model, tools: box }).run("Go", { context: { user: ann } });
// @ts-expect-error And an agent as a tool.
void toolbox([agent({ model, tools: box }).asTool(described)]).execute(call, { context: { user: ann } });
// @ts-expect-error And a retriever.
void toolbox([retrieverTool((query, { db }) => [query + db.query()], { ...described, inject: { db } })]).execute(call);

void box.provide({ db: pool }).execute(call, { context: { user: ann } });
void box.provide({ db: pool }).provide({ user: ann }).execute(call);
// @ts-expect-error A mistyped value.
box.provide({ db: 1 });
// @ts-expect-error A value that may be absent is still needed.
void box.provide({ db: pool as Db | undefined }).execute(call, { context: { user: ann } });

// Two tools that want one name in different shapes need both.
const admin = tool({ ...described, inject: { user: fromContext<{ admin: boolean }>() }, execute: () => 1 });
void toolbox([refund, admin]).execute(call, { context: { user: { id: "", admin: true }, db: pool } });
// @ts-expect-error Only one of the shapes.
void toolbox([refund, admin]).execute(call, { context: { user: ann, db: pool } });

// An actor may need more than the tools do.
// @ts-expect-error No tenant.
void toolbox([plain], { actor: ({ tenant }: { tenant: string }) => tenant }).execute(call);

// A loose tool does not switch checking off, and needs cannot be shed.
/* oxlint-disable typescript/no-explicit-any */
declare const loose: Tool<any, any, any>;
const looseUser = tool({ ...described, inject: { user: fromContext<any>() }, execute: () => 1 });
// @ts-expect-error Still a mistyped value.
void toolbox([loose, looseUser, refund]).execute(call, { context: { user: 1, db: pool } });
// @ts-expect-error It needs context.
export const shedTool: Tool<{ amount: number }, { amount: number }> = refund;
// @ts-expect-error It needs context.
export const shedBox: Toolbox = box;
export const wider: Toolbox<{ user: User; db: Db; locale?: string; more: number }> = box;
