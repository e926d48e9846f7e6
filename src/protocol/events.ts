import type { Delta, ModelReply } from "./model.js";
import type { ToolResult } from "./result.js";
import type { RunResult } from "./run.js";

/** Your own labels, which every event of the call carries. */
export type Metadata = { readonly [key: string]: unknown };

/** `id` names the call, run or step that the event belongs to, and `parentId` the one above it. */
type EventBase = {
  id: string;
  parentId: string | undefined;
  /** Milliseconds since the epoch. */
  time: number;
  tags: readonly string[];
  metadata: Metadata;
};

type CallEventBase = EventBase & { name: string; callId: string };

/** The start, progress or end of one call. */
export type CallEvent<Artifact = unknown> =
  | (CallEventBase & { type: "call_start"; arguments: string | object })
  | (CallEventBase & { type: "call_progress"; data: unknown })
  | (CallEventBase & { type: "call_end"; result: ToolResult<Artifact>; duration: number });

/** The start or end of an agent's run or step, or a piece of the model's reply. */
export type AgentEvent =
  | (EventBase & {
      type: "run_start";
      runId: string;
      agent?: string;
      provider?: string;
      model?: string;
      resumed: boolean;
    })
  | (EventBase & { type: "step_start"; step: number })
  | (EventBase & { type: "model_delta"; delta: Delta })
  | (EventBase & { type: "step_end"; step: number; reply?: ModelReply; modelDuration: number })
  | (EventBase & { type: "run_end"; runId: string; result: RunResult });

/** Anything that a listener hears. Tell the kinds apart by `type`. */
export type ToolEvent = CallEvent | AgentEvent;

/** One kind of event, as in `EventOf<"call_end">`. */
export type EventOf<Type extends ToolEvent["type"]> = Extract<ToolEvent, { type: Type }>;

/** What `onEvent` takes. If it throws or rejects, the call goes on. */
export type Listener = (event: ToolEvent) => unknown;
