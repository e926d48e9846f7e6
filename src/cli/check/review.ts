import type { Inventory } from "../../toolbox/inventory.js";

/** `tool` is empty for the set as a whole. `path` is a JSON Pointer into the input schema, and empty for the tool. */
export type Finding = {
  rule: string;
  severity: "error" | "warning";
  tool: string;
  path: string;
  message: string;
  fix: string;
};

/** Reviews every tool of a toolbox, deferred and disabled ones too. No tool runs. */
export async function reviewTools(inventory: Inventory): Promise<Finding[]> {
  return [...inventory.entries.values()]
    .filter(({ spec }) => spec.description.trim() === "")
    .map(({ spec }) => ({
      rule: "missing-description",
      severity: "error",
      tool: spec.name,
      path: "",
      message: "The tool has no description.",
      fix: "Say what it does and when to use it.",
    }));
}
