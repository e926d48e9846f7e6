// The little of Mastra that the benchmarks use, so that the project type-checks without this folder's packages.
export class RequestContext {
  constructor(entries: [string, unknown][]);
  get(name: string): unknown;
}

export type ToolContext = { requestContext: RequestContext };
export type MastraTool<Input> = { execute(input: Input, context: ToolContext): Promise<unknown> };

export function createTool<Input>(definition: {
  id: string;
  description: string;
  inputSchema: { readonly "~standard": { readonly types?: { output: Input } } };
  requireApproval?: boolean;
  toModelOutput?: (output: unknown) => unknown;
  execute(input: Input, context: ToolContext): Promise<unknown>;
}): MastraTool<Input>;

type RunOptions = ToolContext & { abortSignal?: AbortSignal; toolCallConcurrency?: number };
type Output = { text: string; finishReason: string; runId: string };

export class Agent {
  constructor(options: {
    id: string;
    name: string;
    instructions: string;
    model: object;
    tools?: object;
    agents?: object;
    description?: string;
  });
  generate(prompt: string, options: RunOptions): Promise<Output>;
  approveToolCallGenerate(options: RunOptions & { runId: string }): Promise<Output>;
}

export class InMemoryStore {}

export class Mastra {
  constructor(options: { agents: Record<string, Agent>; storage: InMemoryStore; logger: false });
  getAgent(name: string): Agent;
}
