export * from "./store-suite.js";
export { recordedModel } from "./recorded-model.js";
export { type ScriptedModel, scriptedModel, type ScriptStep } from "./scripted-model.js";
export { type StandInRun, standInRun } from "./stand-in-run.js";
