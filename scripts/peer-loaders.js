// An adapter loads its optional peer with `require("name")`: at first use, and without a top-level await, which would
// keep the adapter out of CommonJS bundles. That is right as it stands in the CommonJS build. An application that
// imports us has imported the peer too, though, and `require` would give us the peer's other copy, whose classes fail
// the application's `instanceof`. So in the ES build, each `require("name")` becomes a call of a small loader, which
// `imports` in package.json chooses.
import { posix } from "node:path";

const REQUIRE = /\brequire\("([^"]+)"\)/g;
const MCP_SERVER = "@modelcontextprotocol/server";

/**
 * Node can `require` an ES module, and what that module imports is the peer's ES copy. A bundler gets a plain import
 * instead, since its `require` gives a promise for a peer that it was told to leave out of the bundle.
 */
function loaderFiles(peer) {
  if (peer.endsWith(".json")) {
    return {
      [`${peer}.cjs`]: `module.exports = () => require("${peer}");\n`,
      [`${peer}.js`]: `import json from "${peer}" with { type: "json" };\nexport default () => json;\n`,
    };
  }
  return {
    [`${peer}.cjs`]: `module.exports = () => require("./${posix.basename(peer)}.js").default();\n`,
    [`${peer}.js`]: `import * as peer from "${peer}";\nexport default () => peer;\n`,
  };
}

// A bundler stops at a static import of a missing package, and an MCP client need not install the server's. It only
// forgives `import()` and `require` inside `try`. The ES copy arrives before the first request, which is when the SDK
// tests for its own class, and the other copy serves until then.
const MCP_SERVER_IN_BUNDLE = `let imported;
(async () => {
  try { imported = await import("${MCP_SERVER}"); } catch {}
})();
module.exports = () => {
  try { return imported ?? require("${MCP_SERVER}"); } catch (error) { throw error; }
};
`;

/** The plugin that rewrites the adapters, and writes their loaders to dist/peers. */
export function peerLoaders() {
  const files = {
    [`${MCP_SERVER}.bundled.cjs`]: MCP_SERVER_IN_BUNDLE,
    // The "module" condition must lead to an ES module.
    [`${MCP_SERVER}.bundled.js`]: `export { default } from "./server.bundled.cjs";\n`,
  };
  return {
    name: "peer-loaders",
    transform: {
      filter: { id: /src.adapters/, code: 'require("' },
      handler(source) {
        const imports = [];
        const code = source.replace(REQUIRE, (_call, peer) => {
          const loader = `require_${peer.replace(/\W/g, "_")}`;
          imports.push(`import ${loader} from "#peers/${peer}";`);
          Object.assign(files, loaderFiles(peer));
          return `${loader}()`;
        });
        return [...new Set(imports), code].join("\n");
      },
    },
    generateBundle() {
      for (const [name, source] of Object.entries(files)) {
        this.emitFile({ type: "asset", fileName: `peers/${name}`, source });
      }
    },
  };
}

/** For the CommonJS build. Left alone, each `await import()` would become a `require` in a callback, outside its `try`. */
export function requiredPeers() {
  return {
    name: "required-peers",
    transform: {
      filter: { id: /src.adapters/, code: "await import(" },
      handler: (source) => source.replace(/\bawait import\((?="[^.])/g, "require("),
    },
  };
}
