import type { ToolSpec } from "../protocol/spec.js";
import { type Inventory, renderSignatures } from "../core.js";
import { UsageError } from "./exit.js";
import { loadTools } from "./load-tools.js";
import type { DocumentOptions } from "./options.js";
import { note, print, printJson } from "./output.js";
import { count, indent, paint, paintNote, printable, printableLine } from "./text.js";
import type { Provider } from "./wires.js";

export type ListOptions = DocumentOptions & { context?: string; provider?: Provider; strict?: boolean; json?: boolean };

export async function listTools(file: string, options: ListOptions): Promise<void> {
  const { provider, strict } = options;
  if (strict && !provider) throw new UsageError("--strict needs --provider.");
  const { box, inside, context } = await loadTools(file, options);
  const specs = box.specs({ context });
  if (provider) return printWire(provider, specs, strict === true);
  if (options.json) return printJson(specs);

  for (const spec of specs) print(`${describe(spec, inside)}\n`);
  const deferred = inside.entries.size - inside.listed.entries.length;
  const disabled = inside.listed.entries.length - specs.length;
  const others = [
    deferred > 0 && `${deferred} more found by search`,
    disabled > 0 && `${disabled} not enabled for this caller`,
  ];
  print(paint("dim", [count(specs.length, "tool"), ...others.filter(Boolean)].join(", ")));
}

async function printWire(provider: Provider, specs: readonly ToolSpec[], strict: boolean): Promise<void> {
  const { WIRES } = await import("./wires.js");
  const { tools, notes } = WIRES[provider](specs, { strict: strict && "auto" });
  printJson(tools);
  for (const { tool, path, message } of notes) {
    note(`${paintNote("yellow", "note:")} ${printableLine(`${tool}${path && ` at ${path}`}: ${message}`)}`);
  }
}

function describe(spec: ToolSpec, { entries }: Inventory): string {
  const [signature = "", ...fields] = printable(renderSignatures([{ ...spec, description: "" }])).split("\n");
  const tool = entries.get(spec.name)?.tool;
  const injected = tool?.injection.host.map(({ name }) => name).join(", ");
  const traits = [spec.effect, tool?.approval && "may need approval", injected && `injects ${injected}`].filter(
    Boolean,
  );
  return [
    signature.replace(/^[^(]*/, (name) => paint("bold", name)),
    indent(printable(spec.description)),
    ...fields.map((field) => indent(field)),
    paint("dim", `  ${printableLine(traits.join(" · "))}`),
  ]
    .filter(Boolean)
    .join("\n");
}
