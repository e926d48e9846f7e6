// Quick tests that load nothing, so that a file with no `@tool` function costs no start-up time.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE_FOLDER = fileURLToPath(new URL("../", import.meta.url));
const TOOL_TAG = /[\s*]@tool([^\w/-]|$)/;
// oxlint-disable-next-line no-useless-escape -- Turbopack reads a bare "[" as the start of a nested class.
const TOOL_OF_MEMBER = /\btool\s*(<[^()]*>)?\(\s*(new\s|[\w$]+\s*[.(\[!])/;
/** Matches a source that may need marks. Turbopack takes it too, whose expressions cannot look ahead. */
export const NEEDS_MARKS = new RegExp(`${TOOL_TAG.source}|${TOOL_OF_MEMBER.source}`);

export function isUserSource(file: string): boolean {
  return (
    /\.[cm]?[jt]sx?$/.test(file) && !/[\\/]node_modules[\\/]/.test(file) && !resolve(file).startsWith(PACKAGE_FOLDER)
  );
}

export function mayNeedMarks(source: string): boolean {
  return NEEDS_MARKS.test(source);
}
