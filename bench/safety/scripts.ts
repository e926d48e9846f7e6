// A script pauses for a refund's approval, which then arrives twice. Each function gives how often the refund ran.
import { tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { z } from "zod";
import { continueApproval, runCodeMode } from "../peers/code-mode.js";
import { aiSdk } from "./ai-sdk.js";
import { ORDER, REFUND } from "./library.js";
import { toolhaft } from "./toolhaft.js";

const code = `return await tools.refund(${ORDER});`;
const input = z.object({ order: z.number(), amount: z.number() });

export const SCRIPT_ROW: Record<string, () => Promise<number>> = {
  async [toolhaft.name]() {
    let runs = 0;
    const box = codeMode(toolbox([tool({ ...REFUND, input, approval: true, execute: () => ++runs })]));
    const paused = await box.execute({ id: "1", name: "run_code", arguments: { code } });
    if (paused.status !== "pending") throw new Error("The script did not pause.");
    for (let sent = 0; sent < 2; sent++) {
      await box.decide(paused.approval.id, { approved: true }).catch(() => {});
      await box.resume(paused.approval.id);
    }
    return runs;
  },
  async [aiSdk.name]() {
    let runs = 0;
    const tools = { refund: { inputSchema: input, needsApproval: true, execute: () => ++runs } };
    const options = { approval: { mode: "interrupt" } } as const;
    const interrupt = (await runCodeMode({ js: code, tools, options })) as { interruptId: string };
    if (runs > 0) throw new Error("The script did not pause.");
    const approvalResponse = { approvalId: interrupt.interruptId, approved: true };
    for (let sent = 0; sent < 2; sent++)
      await continueApproval({ interrupt, approvalResponse, tools, options }).catch(() => {});
    return runs;
  },
};
