// Stands in for a model, so that the demo needs no key. It looks for a few words, and repeats what the tools say.
import { setTimeout as sleep } from "node:timers/promises";
import { type Message, type Model, textOf, type ToolResult } from "toolhaft";

type Reply = { text: string; call?: [name: string, input: object] };

const ABOUT =
  "I am a script and not a model, so I know only a few things. I can list your orders, ask a supervisor for a refund, " +
  "move a delivery to another day, cancel an order that has not left us yet, and tell you when we are open.";

function replyToUser(text: string, isRefundWaiting: boolean): Reply {
  if (/news|update/i.test(text))
    return { text: isRefundWaiting ? "Not yet. I will write here as soon as there is." : "Nothing is waiting." };
  if (/refund/i.test(text)) {
    const amount = Number(/\$(\d+)/.exec(text)?.[1] ?? 420);
    return { text: "I am sorry about that.", call: ["refund", { orderId: "1042", amount, reason: text }] };
  }
  if (/deliver/i.test(text)) return { text: "Of course.", call: ["move_delivery", { orderId: "1057" }] };
  if (/cancel/i.test(text)) return { text: "", call: ["cancel_order", { orderId: "1063" }] };
  if (/open|hours/i.test(text)) return { text: "", call: ["get_time_zone", {}] };
  if (/order/i.test(text)) return { text: "", call: ["list_orders", {}] };
  return { text: ABOUT };
}

function isWaiting(result: ToolResult): boolean {
  return result.status === "ok" && (result.artifact as { waiting?: string } | undefined)?.waiting !== undefined;
}

function openingHours(timeZone: string): string {
  const at = (hour: number) =>
    new Date(new Date().setUTCHours(hour, 0)).toLocaleTimeString("en", { timeZone, timeStyle: "short" });
  return `We are open from ${at(9)} to ${at(17)}, your time.`;
}

/** `content` is a tool's result, which may end with a note for the model. */
function outcomeOf(content: ToolResult["content"]): string {
  const [outcome = ""] = textOf({ content }).split("\n");
  return outcome.includes("denied") ? "That was not approved, so nothing has changed." : `${outcome} Anything else?`;
}

function replyToResult(result: ToolResult): string {
  if (isWaiting(result)) return "I have asked a supervisor to approve the refund. You can keep chatting meanwhile.";
  if (result.status !== "ok") return outcomeOf(result.content);
  if (result.name === "get_time_zone") return openingHours(result.artifact as string);
  if (result.name !== "list_orders") return outcomeOf(result.content);
  return (result.artifact as { item: string; status: string }[])
    .map(({ item, status }) => `${item}: ${status}`)
    .join("\n");
}

function replyTo(messages: readonly Message[]): Reply {
  const last = messages.at(-1) as Exclude<Message, { role: "assistant" }>;
  if (last.role === "tool") return { text: last.results.map(replyToResult).join("\n") };
  if (last.late) return { text: `I have news. ${outcomeOf(last.content.slice(1))}` };
  const asked = messages.findLastIndex((each) => each.role === "tool" && each.results.some(isWaiting));
  return replyToUser(textOf(last), asked > messages.findLastIndex((each) => each.role === "user" && each.late));
}

export const demoModel: Model = {
  async generate({ messages, signal, onDelta }) {
    const { text, call } = replyTo(messages);
    for (const word of text.match(/\S+\s*/g) ?? []) {
      await sleep(60, undefined, { signal });
      onDelta?.({ type: "text", text: word });
    }
    const calls = call ? [{ id: `call_${messages.length}`, name: call[0], arguments: call[1] }] : [];
    return { text, calls, finish: "stop" };
  },
};
