import type { Decision } from "../../../protocol/approval.js";
import type { Pause } from "../../../protocol/pause.js";

/** What the handler says of a decision that it took. */
export type Decided = { approved: boolean; resumed: boolean };

const PAUSES = `${location.pathname.replace(/\/$/, "")}/pauses`;

async function ask<Reply>(url: string, init?: RequestInit): Promise<Reply> {
  const response = await fetch(url, init).catch(() => undefined);
  if (!response) throw new Error("The server did not answer.");
  if (!response.ok) throw new Error((await response.text()) || `The server answered with ${response.status}.`);
  return (await response.json()) as Reply;
}

export function fetchPauses(limit: number, after: string | undefined): Promise<Pause[]> {
  return ask(`${PAUSES}?${new URLSearchParams({ limit: `${limit}`, ...(after && { after }) })}`);
}

export function sendDecision(id: string, decision: Decision): Promise<Decided> {
  const headers = { "content-type": "application/json" };
  return ask(`${PAUSES}/${id}`, { method: "POST", headers, body: JSON.stringify(decision) });
}
