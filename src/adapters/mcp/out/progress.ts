import type { ServerContext } from "@modelcontextprotocol/server";
import { startOf } from "../../../core.js";
import type { Listener } from "../../../protocol/events.js";
import { isRecord } from "../../../protocol/json.js";

type Report = { progress?: number; total?: number; message?: string };

const LONGEST_MESSAGE = 1000;

/** Adds the sending of the call's progress to a listener, if the client asked for it. */
export function withProgress(listener: Listener | undefined, request: ServerContext["mcpReq"]): Listener | undefined {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return listener;
  let ownId: string | undefined;
  let latest: number | undefined;

  async function send(data: unknown): Promise<void> {
    const { progress = (latest ?? 0) + 1, total, message } = reportOf(data);
    // The protocol requires each number to be above the last, which a retry's would not be.
    if (latest !== undefined && progress <= latest) return;
    latest = progress;
    const params = {
      progressToken,
      progress,
      ...(total !== undefined && { total }),
      ...(message !== undefined && { message: startOf(message, LONGEST_MESSAGE) }),
    };
    await request.notify({ method: "notifications/progress", params });
  }

  return (event) => {
    // The calls below this one are heard too, and count on scales of their own.
    ownId ??= event.id;
    if (event.type === "call_progress" && event.id === ownId) send(event.data).catch(() => {});
    return listener?.(event);
  };
}

function reportOf(data: unknown): Report {
  if (typeof data === "number") return { progress: finite(data) };
  if (typeof data === "string") return { message: data };
  if (!isRecord(data)) return { message: JSON.stringify(data) };
  const progress = finite(data.progress);
  const message = typeof data.message === "string" ? data.message : undefined;
  if (progress === undefined) return { message: message ?? JSON.stringify(data) };
  return { progress, total: finite(data.total), message };
}

function finite(value: unknown): number | undefined {
  return Number.isFinite(value) ? (value as number) : undefined;
}
