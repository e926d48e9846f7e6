/** The keys under which models put the whole of a call's arguments. */
export const WRAPPER_KEYS: readonly string[] = ["arguments", "args", "input", "parameters", "params"];
