// Code mode starts its threads from a string that holds their whole program, QuickJS's WebAssembly included. A thread
// that started from a file would not find it, or that file's imports, once an application had been bundled.
import { readFileSync } from "node:fs";
import { build } from "rolldown";

/** Gives the plugin that puts the program in place of `THREAD_PROGRAM`, and the packages that the program holds. */
export async function bundleSandbox() {
  const wasm = readFileSync(new URL(import.meta.resolve("quickjs-wasi/quickjs.wasm")), "base64");
  const { output } = await build({
    input: "src/adapters/code/sandbox/main.ts",
    platform: "node",
    transform: { define: { QUICKJS_BASE64: JSON.stringify(wasm) } },
    output: { format: "cjs", minify: true },
    write: false,
  });
  const [{ code, moduleIds }] = output;
  const packages = moduleIds.flatMap(
    (id) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id.replaceAll("\\", "/"))?.[1] ?? [],
  );
  const plugin = {
    name: "sandbox",
    transform: {
      filter: { id: /src.adapters.code.thread\.ts$/ },
      handler: (source) =>
        source.replace("declare const THREAD_PROGRAM: string", () => `const THREAD_PROGRAM = ${JSON.stringify(code)}`),
    },
  };
  return { plugin, packages: [...new Set(packages)] };
}
