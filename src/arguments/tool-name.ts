import { nearest } from "../protocol/nearest.js";
import { clip } from "./refusal.js";

// A channel token takes its label with it. Any other word beside the name stays, and so makes the name unknown.
const CHANNELS = /<\|(channel|constrain)\|>\s*(commentary|analysis|final|json)*/g;
const TEMPLATE_TOKENS = /<[|｜][\w▁]+[|｜]>|<\/?(tool|function)\w*>|\[\/?TOOL_CALLS\]/g;

/** Finds the one tool that a name which matches none exactly can mean, or says which names are nearest. */
export function resolveToolName(sent: string, names: readonly string[]): { name: string } | { message: string } {
  const trimmed = sent.length > 1000 ? sent : sent.replace(CHANNELS, " ").replace(TEMPLATE_TOKENS, " ").trim();
  const bare = trimmed.replace(/^functions\./i, "");
  const exact = [trimmed, bare].find((spelling) => names.includes(spelling));
  const folded = [trimmed.toLowerCase(), bare.toLowerCase()];
  const [name, rival] = exact === undefined ? names.filter((known) => folded.includes(known.toLowerCase())) : [exact];
  if (name !== undefined && rival === undefined) return { name };
  const quote = (text: string): string => JSON.stringify(clip(text, 128));
  const advice =
    names.length > 0
      ? `The nearest names are ${nearest(bare, names, 5).map(quote).join(", ")}`
      : "No tools are available";
  return { message: `There is no tool named ${quote(clip(sent, 80))}. ${advice}.` };
}
