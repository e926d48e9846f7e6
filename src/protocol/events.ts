import type { Delta, ModelReply } from "./model.js";
import type { ToolResult } from "./result.js";
import type { RunResult } from "./run.js";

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

export type CallEvent<Artifact = unknown> =
  | (CallEventBase & { type: "call_start"; arguments: string | object })
  | (CallEventBase & { type: "call_progress"; data: unknown })
  | (CallEventBase & { type: "call_end"; result: ToolResult<Artifact>; duration: number });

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

export type ToolEvent = CallEvent | AgentEvent;

/** A listener that throws or rejects breaks nothing. */
export type Listener = (event: ToolEvent) => unknown;
