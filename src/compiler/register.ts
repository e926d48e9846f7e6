// `node --import toolhaft/register app.ts` runs TypeScript and makes `tool(fn)` work for `@tool` functions.
import { register } from "node:module";

process.setSourceMapsEnabled(true);
register("./loader-hooks.js", import.meta.url);
