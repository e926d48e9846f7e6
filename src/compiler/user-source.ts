// Quick tests that load nothing, so that a file with no `@tool` function costs no start-up time.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE_FOLDER = fileURLToPath(new URL("../", import.meta.url));
const TOOL_TAG = /[\s*]@tool(?![\w/-])/;
const TOOL_OF_MEMBER = /\btool\s*(<[^()]*>)?\(\s*(new\s|[\w$]+\s*[.([!])/;

export function isUserSource(file: string): boolean {
  return (
    /\.[cm]?[jt]sx?$/.test(file) && !/[\\/]node_modules[\\/]/.test(file) && !resolve(file).startsWith(PACKAGE_FOLDER)
  );
}

export function mayNeedMarks(source: string): boolean {
  return TOOL_TAG.test(source) || TOOL_OF_MEMBER.test(source);
}
