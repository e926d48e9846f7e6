// The little of @ai-sdk/code-mode that the benchmarks use, so that the project type-checks without it.
type Setup = {
  tools: Record<string, { inputSchema: object; needsApproval?: boolean; execute(input: never): unknown }>;
  options?: { approval?: { mode: "interrupt" }; executionPolicy?: { maxBridgeRequests: number } };
};

export function runCodeMode(input: Setup & { js: string }): Promise<unknown>;
export function continueApproval(
  input: Setup & { interrupt: unknown; approvalResponse: { approvalId: string; approved: boolean } },
): Promise<unknown>;
