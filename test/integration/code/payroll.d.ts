import type { Toolbox, ToolResult } from "toolhaft";

export function openPayroll(
  folder: string,
  options: { lease: number },
): { box: Toolbox; store: { close(): void }; run: () => Promise<ToolResult> };
