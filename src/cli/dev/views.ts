import type { ContentPart, Effect } from "../../protocol/call.js";
import type { JsonSchema, ObjectSchema } from "../../protocol/json.js";
import type { Usage } from "../../protocol/model.js";
import type { PauseKind } from "../../protocol/pause.js";
import type { Repair } from "../../protocol/repair.js";
import type { Issue } from "../../protocol/result.js";

// All that the server tells the page. Each view is built field by field, so that nothing rides along.

export type FindingView = { rule: string; severity: "error" | "warning"; path: string; message: string; fix: string };

export type ToolSummary = { name: string; description: string; errors: number; warnings: number };

export type Catalog = {
  file: string;
  /** Counts the loads that worked. */
  version: number;
  tools: ToolSummary[];
  /** Findings about no one tool. */
  findings: FindingView[];
  /** Why the latest load failed. The tools are then those of the one before. */
  error?: string;
  model?: string;
};

export type Definition = { json: string; notes: { path: string; message: string }[] };

export type ToolDetail = {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
  examples: readonly unknown[];
  effect: Effect;
  traits: string[];
  injected: { name: string; source: "context" | "runtime"; isMissing: boolean }[];
  providers: { provider: string; plain: Definition; strict: Definition }[];
  findings: FindingView[];
};

export type ResultView = {
  content: ContentPart[];
  /** As JSON text. */
  artifact?: string;
  repairs: Repair[];
  issues: Issue[];
  hasHiddenCause: boolean;
};

/** A row of a trace. Times are milliseconds since the epoch. */
export type Span = {
  id: string;
  traceId: string;
  parentId?: string;
  kind: "run" | "step" | "model" | "call" | "approval";
  /** What a span of the kind "approval" waits for. */
  pause?: PauseKind;
  name: string;
  start: number;
  /** Absent while it runs. */
  duration?: number;
  status: string;
  /** The arguments as they were sent. */
  sent?: string;
  /** In place of `sent`, for a call that runs a script. */
  script?: string;
  /** What a model wrote, a run's answer, the reason for a decision, or the answer to a pause. */
  text?: string;
  usage?: Usage;
  progress?: string[];
  result?: ResultView;
};

/** All that followed from one press of a button. */
export type Trace = {
  id: string;
  kind: "call" | "turn";
  /** The tool's name, or the user's message. */
  title: string;
  start: number;
  /** Absent while it runs. */
  end?: number;
  status: string;
  /** Why it could not start or go on. */
  problem?: string;
  /** How many spans were past the limit. */
  omitted: number;
};

/** A pause of any kind. */
export type ApprovalView = {
  id: string;
  kind: PauseKind;
  name: string;
  message?: string;
  /** What an answer must look like. */
  schema?: JsonSchema;
  /** As JSON text, never cut. */
  input: string;
  /** The run that waits for it, if the page started that. */
  traceId?: string;
  /** Present instead if another program left it in the store. */
  owner?: Owner;
};

/** Who owns a call that is paused in the store. The playground resumes only its own calls. */
export type Owner = "playground" | "agent" | "other_actor" | "other_tools";

export type TurnView = {
  traceId: string;
  /** The user's message. Absent where Retry went on with the turn before. */
  text?: string;
  /** It got no reply, so none of it is in the model's history. */
  isDropped: boolean;
};

export type ChatView = { turns: TurnView[]; canRetry: boolean };

/** What changed. The first on a connection holds everything. */
export type Update = {
  catalog?: Catalog;
  approvals?: ApprovalView[];
  chat?: ChatView;
  traces?: Trace[];
  spans?: Span[];
  /** The ids of traces that are no longer kept. */
  dropped?: string[];
};
