// The one door through which adapters and the command reach the core. It is no part of the public API.
// To run a call: `findTarget`, then `prepareCall` with an `Entrance` that says whose it is, then `runCall`.
export { agent, isRunOf, settingsOfAgent } from "./agent/agent.js";
export type { AgentSettings } from "./agent/plan.js";
export { KeyReused } from "./agent/thread/drive-thread.js";
export { readThread, threadOf } from "./agent/thread/thread.js";
export type { Thread } from "./agent/thread/types.js";
export type { CallView, MessageView, ThreadView } from "./agent/thread/view.js";
export { isForCaller } from "./agent/thread/waiting.js";
export type { Agent } from "./agent/types.js";
export { hostValues, type Values } from "./context/injection.js";
export type { Injections } from "./context/keys.js";
export type { Holding, HostValues, InjectedValues, NoContext } from "./context/needs.js";
export type { Runtime } from "./context/runtime-values.js";
export { runtime } from "./context/runtime.js";
export { steps, type Steps } from "./context/steps.js";
export { checkedJson, fitsSchemaOf } from "./journal/answers.js";
export { CallHandle, factsAt } from "./journal/call-handle.js";
export { RecordHandle, StoreFailure } from "./journal/handle.js";
export { deriveKey, keyAt, workerKeyOf } from "./journal/keys.js";
export {
  type AnsweredPause,
  describePause,
  findPause,
  getPause,
  listApprovals,
  listOtherPauses,
  listPauses,
} from "./journal/pauses.js";
export { isOpen, type NoteRecord } from "./journal/records.js";
export { restoreResult, type StoredResult, storeResult } from "./journal/stored-result.js";
export type { UnknownOutcome } from "./journal/unknown-outcomes.js";
export { allPausesAt, type AskedPause, withdraw, SURE_RETENTION } from "./journal/waiting-calls.js";
export { actorFor, actorOf, hasActor } from "./pipeline/actor.js";
export { startOf, withinBudget } from "./pipeline/budget.js";
export { contentFrom, defaultContent, Rendered } from "./pipeline/content.js";
export { announceProgress } from "./pipeline/events.js";
export {
  allEntriesOf,
  anyEntryNamed,
  compiledOf,
  isEnabled,
  providedFor,
  specOf,
  valuesFor,
} from "./pipeline/find-tool.js";
export type { Attempt, Call, Caller, Catalog, CompiledTool, Entrance, Entry, Frame, Relay } from "./pipeline/frame.js";
export { type OwnOptions, ownOptions } from "./pipeline/injected.js";
export { outcomeInTurn } from "./pipeline/journaled.js";
export { askPerson } from "./pipeline/layers/approval.js";
export { withdrawBelow, wroteBy } from "./pipeline/layers/record.js";
export { ancestorsOf, callQuietly, lineageOf, rootOf } from "./pipeline/lineage.js";
export { announceReplay, nestedCallOf } from "./pipeline/nested.js";
export type { CallOptions, StartOptions } from "./pipeline/options.js";
export { type Outcome, refused } from "./pipeline/outcome.js";
export { approvalFor, readCall, runCall } from "./pipeline/pipeline.js";
export { findTarget, noTarget, prepareCall, targetAt } from "./pipeline/prepare.js";
export { prepareResume } from "./pipeline/resume.js";
export { isRecorded } from "./pipeline/recording.js";
export {
  budgetOf,
  callErrorOf,
  failure,
  failureFrom,
  refusalFrom,
  resultForModel,
  unknownOutcome,
  valueOf,
  wasThrown,
} from "./pipeline/results.js";
export { Semaphore } from "./pipeline/semaphore.js";
export { memoryStore } from "./stores/memory.js";
export { buildTool, type Tool } from "./tool/built-tool.js";
export { DEFINITION_FIELDS } from "./tool/check-definition.js";
export { compileTool, type LooseDefinition } from "./tool/compile.js";
export type { ToolOptions } from "./tool/definition.js";
export { type Departure, markOf } from "./tool/derived-function.js";
export type { AnyFunction } from "./tool/from-function.js";
export { renderSignatures } from "./tool/render.js";
export { importedTool, tool } from "./tool/tool.js";
export { bus } from "./toolbox/bus.js";
export { inventory, type Inventory, inventoryOf, requireInventory } from "./toolbox/inventory.js";
export { answerIn, answerWithErrorIn, checkEdit, decideIn, resumeIn } from "./toolbox/pauses.js";
export { SYNONYMS } from "./toolbox/search/synonyms.js";
export { termsOf } from "./toolbox/search/terms.js";
export { open as toolboxOf, toolbox } from "./toolbox/toolbox.js";
export type { Member, Toolbox } from "./toolbox/types.js";
export { catalogsIn, sinksFor } from "./toolbox/guards.js";
