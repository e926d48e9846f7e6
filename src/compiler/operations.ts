// All that needs TypeScript itself, behind one module that is loaded on a cache miss.
export { planEdits } from "./plan-edits.js";
export { listExports, planExports } from "./plan-exports.js";
export { transpile } from "./session.js";
