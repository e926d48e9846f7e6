// `node --import toolhaft/register app.ts` runs TypeScript and makes `tool(fn)` work for `@tool` functions.
import { register } from "node:module";
import { markCommonJs } from "./mark-commonjs.js";

process.setSourceMapsEnabled(true);
markCommonJs();
register("../compiler/loader-hooks.js", import.meta.url);
