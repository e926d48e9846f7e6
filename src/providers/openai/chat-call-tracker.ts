import { parseJson } from "../wire/json-text.js";
import { standInId } from "../wire/wire.js";
import type { ChatCall } from "./chat-wire.js";

export type CallFragment = ChatCall & { index?: number | null };

type Tracked = {
  position: number;
  id: string;
  name: string;
  text: string;
  /** The last character that is not blank, which saves parsing text that cannot be whole. */
  last: string;
  quoting: "no" | "yes" | "escape";
  /** Whether the listener has heard of the call. */
  heard: boolean;
  fields: object;
  /** A fragment that opens a new call if arguments follow it, and else only repeats this one. */
  opening?: { id: string; name: string; fields: object };
};

type Listener = (piece: { index: number; callId: string; name: string; text: string }) => void;

/**
 * Puts streamed calls together. Compatible servers omit, reuse and change `index`, `id` and `name`, so no one of them
 * can say where a call begins. Where they leave it in doubt the text is joined: joined text is refused, but a call
 * that was made up would run.
 */
export class CallTracker {
  readonly #calls: Tracked[] = [];
  readonly #byKey = new Map<string, Tracked>();
  readonly #listener: Listener;
  readonly #isTool: (name: string) => boolean;

  constructor(isTool: (name: string) => boolean, listener: Listener) {
    this.#isTool = isTool;
    this.#listener = listener;
  }

  add({ index, id: givenId, function: body, ...fields }: CallFragment): void {
    const id = givenId ?? "";
    const name = body?.name?.trim() ? body.name : "";
    const text =
      typeof body?.arguments === "string" ? body.arguments : body?.arguments ? JSON.stringify(body.arguments) : "";
    // The latest call under the most exact key. Without an index, the last of these is simply the latest call.
    const keys = [...(id ? [`${index ?? ""} ${id}`] : []), `${index ?? ""}`];
    let call =
      keys.map((key) => this.#byKey.get(key)).find(Boolean) ?? (index == null ? this.#calls.at(-1) : undefined);
    if (!call && !id && !name && !text) return;
    const newId = id !== "" && id !== call?.id;

    if (call && !newId && id && name === call.name && text === call.text && isWhole(call)) return;
    if (call && !newId && this.#continuesName(call, name)) call.name += name;
    else if (!call || opensCall(call, newId, name, text)) {
      const opening = call?.opening;
      if (call) delete call.opening;
      call = {
        position: this.#calls.length,
        id: "",
        name: "",
        text: "",
        last: "",
        quoting: "no",
        heard: false,
        fields: {},
        ...opening,
      };
      if (name) call.name = name;
      this.#calls.push(call);
    } else if (text === "" && (newId || name) && call.name && isWhole(call)) {
      call.opening = { id: id || (call.opening?.id ?? ""), name, fields };
      if (!newId) Object.assign(call.fields, withoutNulls(fields));
      return;
    }
    call.id ||= id;
    call.name ||= name;
    append(call, text);
    Object.assign(call.fields, withoutNulls(fields));
    for (const key of [...keys, `${index ?? ""} ${call.id}`]) this.#byKey.set(key, call);
    if (call.name) this.#tell(call, text);
  }

  /** Only the end of the stream ends a call. */
  finish(): ChatCall[] {
    for (const call of this.#calls) if (!call.heard) this.#tell(call, "");
    return this.#calls.map(({ id, name, text, fields }) => ({ ...fields, id, function: { name, arguments: text } }));
  }

  /** A name can come in pieces, of which the first may be another tool's whole name. */
  #continuesName(call: Tracked, piece: string): boolean {
    if (call.text !== "" || !call.name || !piece || piece === call.name) return false;
    return this.#isTool(call.name + piece) || !this.#isTool(piece);
  }

  #tell(call: Tracked, latest: string): void {
    const text = call.heard ? latest : call.text;
    if (call.heard && text === "") return;
    call.heard = true;
    this.#listener({ index: call.position, callId: call.id || standInId(call.position), name: call.name, text });
  }
}

function append(call: Tracked, text: string): void {
  call.text += text;
  call.last = text.trimEnd().at(-1) ?? call.last;
  for (const character of text) {
    if (call.quoting === "escape") call.quoting = "yes";
    else if (character === '"') call.quoting = call.quoting === "yes" ? "no" : "yes";
    else if (character === "\\" && call.quoting === "yes") call.quoting = "escape";
  }
}

function isWhole(call: Tracked): boolean {
  return call.last === "}" && call.quoting === "no" && parseJson(call.text) !== undefined;
}

function opensCall(call: Tracked, newId: boolean, name: string, text: string): boolean {
  if (name && call.name && name !== call.name) return true;
  if (text === "") return newId && name !== "" && call.name !== "" && call.text === "";
  const announced = newId || name !== "" || call.opening !== undefined;
  if (!announced || !text.trimStart().startsWith("{")) return false;
  // Inside a string, or where a value is due, a brace goes on with the call.
  if (call.quoting !== "no" || ["", ":", ",", "["].includes(call.last)) return false;
  if (!isWhole(call)) return newId && name !== "";
  // Some servers send "{}" as a placeholder before the real arguments.
  return call.text.trim() !== "{}" || newId || (call.opening?.id || call.id) !== call.id;
}

function withoutNulls(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
}
