export { agent } from "./agent/agent.js";
export { expandContext } from "./agent/built-in/expand-context.js";
export { readResult } from "./agent/built-in/read-result.js";
export { searchTools } from "./agent/built-in/search-tools.js";
export type { SendOptions, Thread, ThreadInfo, ThreadQuery } from "./agent/thread/types.js";
export type {
  Agent,
  AgentOptions,
  AgentToolOptions,
  RunOptions,
  StepChoices,
  StepInfo,
  TokenWindow,
} from "./agent/types.js";
export * from "./arguments/index.js";
export { fromContext, type HostKey, type Injections, type RuntimeKey } from "./context/keys.js";
export type { Injected, ToolCallId, ToolRuntime, ToolSteps } from "./context/markers.js";
export type { ContextOf } from "./context/needs.js";
export { runtime } from "./context/runtime.js";
export type { CallInfo, Runtime, Siblings } from "./context/runtime-values.js";
export { steps, type Steps } from "./context/steps.js";
export type { PauseQuery } from "./journal/pauses.js";
export type { Settlement, UnknownOutcome } from "./journal/unknown-outcomes.js";
export type { CallOptions, Middleware, MiddlewareCall } from "./pipeline/options.js";
export type { Approval, ApprovalRequest, ApprovalSource, Approver, Decision } from "./protocol/approval.js";
export type { Bus } from "./protocol/bus.js";
export type { ContentPart, Effect, ToolCall } from "./protocol/call.js";
export { CallError, SetupError, ToolError } from "./protocol/errors.js";
export type { AgentEvent, CallEvent, EventOf, Listener, Metadata, ToolEvent } from "./protocol/events.js";
export type { JsonSchema } from "./protocol/json.js";
export type { Limits } from "./protocol/limits.js";
export type {
  AssistantMessage,
  Delta,
  Message,
  Model,
  ModelReply,
  ModelRequest,
  ToolChoice,
  ToolMessage,
  Usage,
  UserMessage,
} from "./protocol/model.js";
export type { Answerer, Pause, PauseKind } from "./protocol/pause.js";
export type { AuditEntry, AuditSink, PolicyCall, PolicyRule, Quota, Verdict } from "./protocol/policy.js";
export type { Repair, RepairKind } from "./protocol/repair.js";
export {
  type ErrorCode,
  type ErrorResult,
  type Issue,
  type OkResult,
  type PendingResult,
  type ResultError,
  textOf,
  type ToolResult,
} from "./protocol/result.js";
export type { Run, RunResult, RunSnapshot, RunStatus, RunView } from "./protocol/run.js";
export type { Renderer, ToolSpec } from "./protocol/spec.js";
export type { RecordLabels, RecordQuery, RecordState, Store, StoredRecord, StoreRecord } from "./protocol/store.js";
export * from "./providers/index.js";
export { memoryStore } from "./stores/memory.js";
export type { BatchOptions, InvokeOptions, Tool } from "./tool/built-tool.js";
export { clientTool, type ClientToolDefinition } from "./tool/client-tool.js";
export type { ApprovalOptions, ToolDefinition, ToolOptions } from "./tool/definition.js";
export { renderSchemas, renderSignatures } from "./tool/render.js";
export { retrieverTool } from "./tool/retriever-tool.js";
export { runnableTool } from "./tool/runnable-tool.js";
export { tool } from "./tool/tool.js";
export { bus } from "./toolbox/bus.js";
export type { Embed } from "./toolbox/search/index.js";
export { toolbox } from "./toolbox/toolbox.js";
export type { Toolbox, ToolboxOptions } from "./toolbox/types.js";
