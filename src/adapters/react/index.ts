export { useThread, type UseThreadHelpers, type UseThreadOptions } from "./use-thread.js";
