import { defaultClientConditions, defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // The Markdown parser's build for browsers decodes entities through innerHTML, which the page's policy forbids.
  resolve: { conditions: ["worker", ...defaultClientConditions] },
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    chunkSizeWarningLimit: 1000,
    // The server knows each file by name.
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      output: { entryFileNames: "page.js", assetFileNames: "page[extname]" },
    },
  },
});
