// LangGraph can hand one answer to several interrupts, and so approve a call that nobody was shown. It does so in three ways:
// - An answer with no interrupt's id goes to every task that waits.
// - Such an answer stays in the checkpoint, and is handed out again on the next resume.
// - An answer under the id of a task's first interrupt also answers its later ones, if it is sent again.
import type { BaseCheckpointSaver, CheckpointTuple } from "@langchain/langgraph";
import type { Config } from "./reply.js";

/** What LangGraph keeps for one entry into a task: the answers that it has had, and the one with no id. */
type Scratchpad = { resume: unknown[]; nullResume?: unknown };
type Write = NonNullable<CheckpointTuple["pendingWrites"]>[number];
type Interrupt = { id?: string; value?: { type?: unknown; tool_call_id?: unknown } };

const NO_TASK = "00000000-0000-0000-0000-000000000000";
const RESUME = "__resume__";
const INTERRUPT = "__interrupt__";
const NOT_OUTPUT = [RESUME, INTERRUPT, "__error__", "__error_source_node__"];

const checked = new WeakSet<Scratchpad>();

/** Takes from the running task any answer that was not meant for it. Call this before `interrupt()`. */
export async function dropStrayAnswers({ configurable = {} }: Config): Promise<void> {
  const scratchpad = configurable["__pregel_scratchpad"] as Scratchpad;
  const byId = configurable["__pregel_resume_map"] as Record<string, unknown> | undefined;
  if (checked.has(scratchpad)) return;
  checked.add(scratchpad);
  if (scratchpad.nullResume === null) delete scratchpad.nullResume;
  if (!byId && scratchpad.nullResume === undefined) return;

  // A task in a subgraph has a checkpoint in each graph around it, and its namespace names its task in each.
  const saver = configurable["__pregel_checkpointer"] as BaseCheckpointSaver;
  const checkpoints = Object.entries(configurable["checkpoint_map"] as Record<string, string>).map(
    ([namespace, id]) => ({
      configurable: { thread_id: configurable["thread_id"], checkpoint_ns: namespace, checkpoint_id: id },
    }),
  );
  const writes = (await Promise.all(checkpoints.map((at) => saver.getTuple(at)))).flatMap(
    (tuple) => tuple?.pendingWrites ?? [],
  );

  if (byId)
    dropRepeat(
      scratchpad,
      byId,
      writes.filter(([task]) => task === configurable["__pregel_task_id"]),
    );
  if (scratchpad.nullResume === undefined) return;
  const others = writes.filter(([task]) => !String(configurable["checkpoint_ns"]).includes(task));
  if (byId || hasTaker(others)) delete scratchpad.nullResume;
  await Promise.all(checkpoints.map((at) => saver.putWrites(at, [[RESUME, null]], NO_TASK)));
}

/** A new answer counts only under the id of the interrupt that the task now waits at. */
function dropRepeat({ resume }: Scratchpad, byId: Record<string, unknown>, own: readonly Write[]): void {
  const [waiting] = valuesIn(own, INTERRUPT) as Interrupt[];
  if (waiting?.id !== undefined && !(waiting.id in byId)) resume.splice(valuesIn(own, RESUME).length);
}

/** Whether one of these tasks could take an answer that has no id. Another library's task may just have taken it. */
function hasTaker(writes: readonly Write[]): boolean {
  const finished = new Set(writes.filter(([, channel]) => !NOT_OUTPUT.includes(channel)).map(([task]) => task));
  const isOurs = ({ value }: Interrupt): boolean =>
    String(value?.type).startsWith("tool_") && "tool_call_id" in (value ?? {});
  return writes.some(
    ([task, channel, value]) =>
      channel === INTERRUPT && !(finished.has(task) && ([value].flat() as Interrupt[]).every(isOurs)),
  );
}

function valuesIn(writes: readonly Write[], wanted: string): unknown[] {
  return writes.flatMap(([, channel, value]) => (channel === wanted ? value : []));
}
