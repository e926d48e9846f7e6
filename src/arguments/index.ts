export { partialArguments } from "./partial-arguments.js";
export type { PartialArguments } from "./partial-arguments.js";
