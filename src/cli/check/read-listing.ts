import type { Client } from "@modelcontextprotocol/client";
import { importTool, Unusable } from "../../adapters/mcp/in/import-tool.js";
import { isRecord } from "../../protocol/json.js";
import { checkedSchema } from "../../schema/check-schema.js";
import { requireInventory, type Tool, toolbox } from "../../core.js";
import { messageOf } from "../text.js";
import { type Fault, type Finding, findingOf } from "./finding.js";
import { hiddenCharacterFaults } from "./rules/hidden-characters.js";
import { setupFault } from "./setup-fault.js";
import type { Subject } from "./subject.js";

/** Imports what a server listed as `mcpTools()` would. What that leaves out or passes over becomes a finding. */
export function readListing(client: Client, listing: readonly unknown[]): Subject {
  const tools: Tool<unknown, unknown>[] = [];
  const names = new Set<string>();
  const findings: Finding[] = [];
  for (const [index, each] of listing.entries()) {
    const listed = isRecord(each) ? each : {};
    const name = typeof listed.name === "string" && listed.name.trim() ? listed.name : `#${index + 1}`;
    const faults = [...hiddenCharacterFaults("The title", [listed.title, listed.annotations])];
    try {
      if (names.has(name)) throw new Unusable("An earlier tool has the same name.");
      names.add(name);
      tools.push(importTool(client, each, {}));
      faults.push(...forgivenFaults(name, listed));
    } catch (thrown) {
      if (!(thrown instanceof Unusable)) throw thrown;
      faults.push(refusalOf(thrown.message), ...hiddenCharacterFaults("The description", listed.description));
    }
    for (const fault of faults) findings.push(findingOf(name, fault));
  }
  return { inventory: requireInventory(toolbox(tools), "The command"), findings };
}

function refusalOf(reason: string): Fault {
  return (
    setupFault(reason)?.fault ?? {
      rule: /schema/i.test(reason) ? "broken-schema" : "invalid-tool",
      message: `The tool cannot be imported. ${reason}`,
      fix: reason.includes("an object")
        ? 'Give it an inputSchema with "type": "object", even if it takes no arguments.'
        : "Change that in the server's list of tools.",
    }
  );
}

/** Toolhaft imports such a tool, but other clients refuse it, or the whole list. */
function* forgivenFaults(name: string, { inputSchema, outputSchema }: Record<string, unknown>): Generator<Fault> {
  if (isRecord(inputSchema) && inputSchema.type !== "object") {
    const message = "The input schema names no type, and MCP requires an object.";
    yield { rule: "broken-schema", path: "/type", message, fix: 'Add "type": "object".' };
  }
  try {
    if (outputSchema != null) checkedSchema(name, "output", outputSchema);
  } catch (thrown) {
    yield refusalOf(messageOf(thrown));
  }
}
