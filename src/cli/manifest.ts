import { readFileSync } from "node:fs";

export const PACKAGE_ROOT = new URL("../../", import.meta.url);

export const manifest = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8")) as {
  version: string;
  exports: Record<string, string | { default: string }>;
};
