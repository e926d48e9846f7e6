import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // The form library would read parts of a schema as Markdown.
  resolve: { alias: { "markdown-to-jsx/react": "/src/form/plain-text.tsx" } },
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
