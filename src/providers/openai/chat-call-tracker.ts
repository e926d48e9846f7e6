import { StreamedArguments } from "../model/streamed-arguments.js";
import { fingerprintOf, withoutRepeats } from "../wire/repeats.js";
import { standInId } from "../wire/wire.js";
import type { ChatCall } from "./chat-wire.js";

export type CallFragment = ChatCall & { index?: number | null };

type Opening = { id: string; name: string; fields: object };

type Tracked = Opening & {
  index: string;
  sent: StreamedArguments;
  /** Calls with the same identity and name may be one call, sent twice. */
  identity?: string;
  /** Its place in the reply, once the listener has heard of it. */
  position?: number;
  /** A fragment that opens a new call if arguments follow it, and else only repeats this one. */
  opening?: Opening;
};

type Settled = Tracked & { arguments: string };

type Listener = (piece: { index: number; callId: string; name: string; text: string }) => void;

/**
 * Puts streamed calls together. Compatible servers omit, reuse and change `index`, `id` and `name`, so no one of them
 * can say where a call begins. Where they leave it in doubt the text is joined: joined text is refused, but a call
 * that was made up would run.
 */
export class CallTracker {
  readonly #calls: Tracked[] = [];
  readonly #byKey = new Map<string, Tracked>();
  readonly #latestIds = new Map<string, string>();
  readonly #identities = new Set<string>();
  /** What the listener has heard of each call. */
  readonly #heard: string[] = [];
  readonly #listener: Listener;
  readonly #isTool: (name: string) => boolean;

  constructor(isTool: (name: string) => boolean, listener: Listener) {
    this.#isTool = isTool;
    this.#listener = listener;
  }

  add({ index: givenIndex, id: givenId, function: body, ...fields }: CallFragment): void {
    const [index, id] = [String(givenIndex ?? ""), givenId ?? ""];
    const name = body?.name?.trim() ? body.name : "";
    const text =
      typeof body?.arguments === "string" ? body.arguments : body?.arguments ? JSON.stringify(body.arguments) : "";
    let call = this.#find(index, id, name, text);
    if (!call && !id && !name && !text) return;
    const newId = id !== "" && id !== call?.id;

    if (call && !newId && this.#continuesName(call, name)) call.name += name;
    else if (!call || opensCall(call, newId, name, text)) {
      const opening = call?.opening;
      if (call) delete call.opening;
      call = { index, id: "", name: "", sent: new StreamedArguments(), fields: {}, ...opening };
      if (name) call.name = name;
      this.#calls.push(call);
    } else if (text === "" && (newId || name) && call.name && call.sent.isWhole) {
      call.opening = { id: id || (call.opening?.id ?? ""), name, fields };
      if (!newId) Object.assign(call.fields, withoutNulls(fields));
      return;
    }
    call.id ||= id;
    call.name ||= name;
    call.sent.add(text);
    Object.assign(call.fields, withoutNulls(fields));
    for (const key of [index, `${index} ${id}`, `${index} ${call.id}`, `id ${call.id}`]) this.#byKey.set(key, call);
    if (call.name) this.#tell(call, text);
  }

  get hasArguments(): boolean {
    return this.#calls.some(({ sent }) => sent.joined !== "");
  }

  /** Only the end of the stream ends a call. */
  finish(): ChatCall[] {
    const settled = withStrayPieces(this.#calls).map((call) => ({ ...call, arguments: call.sent.settle() }));
    const sent = withLostIds(withoutFalseStarts(settled));
    const distinct = withoutRepeats(sent, (call) => ({ ...call, id: call.id || call.identity }));
    return distinct.map(({ id, name, arguments: text, fields }, position) => {
      const heard = this.#heard[position];
      if (heard === undefined || (text !== heard && text.startsWith(heard)))
        this.#listener({ index: position, callId: id || standInId(position), name, text: text.slice(heard?.length) });
      return { ...fields, id, function: { name, arguments: text } };
    });
  }

  /** The call that a piece belongs to: by its index and id together, or else by whichever of the two it has. */
  #find(index: string, id: string, name: string, text: string): Tracked | undefined {
    const mayOpen = name !== "" && /^\s*(\{|$)/.test(text);
    return (
      (id ? this.#byKey.get(`${index} ${id}`) : undefined) ??
      this.#byKey.get(index) ??
      (id && !mayOpen ? this.#byKey.get(`id ${id}`) : undefined) ??
      (index === "" ? this.#calls.at(-1) : undefined)
    );
  }

  /** A name can come in pieces, of which the first may be another tool's whole name. */
  #continuesName(call: Tracked, piece: string): boolean {
    if (call.sent.joined !== "" || !call.name || !piece || piece === call.name) return false;
    return this.#isTool(call.name + piece) || !this.#isTool(piece);
  }

  /**
   * Passes a piece to the listener. Once any call may be a repeat, positions are unsure, so the rest waits for the end.
   */
  #tell(call: Tracked, latest: string): void {
    if (call.id) this.#latestIds.set(call.name, call.id);
    const isNew = call.identity === undefined;
    // A call that comes again may have lost its id.
    call.identity ??= this.#latestIds.get(call.name) ?? `at ${call.index}`;
    const key = `${call.identity} ${call.name}`;
    if (isNew && !this.#identities.has(key) && this.#calls[this.#heard.length] === call)
      call.position = this.#heard.push("") - 1;
    this.#identities.add(key);

    const { position, sent } = call;
    const text = isNew ? sent.joined : latest;
    if (position === undefined || sent.mayRepeat || (text === "" && !isNew)) return;
    this.#heard[position] += text;
    this.#listener({ index: position, callId: call.id || standInId(position), name: call.name, text });
  }
}

/** Text that never got an id or a name belongs to the call before it, whose server counted pieces in `index`. */
function withStrayPieces(calls: readonly Tracked[]): Tracked[] {
  const kept: Tracked[] = [];
  for (const call of calls) {
    const before = kept.at(-1);
    if (before && !call.id && !call.name) before.sent.add(call.sent.joined);
    else kept.push(call);
  }
  return kept;
}

/** Leaves out an unfinished call that the next one with its id and name sends again from the start. */
function withoutFalseStarts(calls: readonly Settled[]): Settled[] {
  const latest = new Map<string, Settled>();
  const restarted = new Set<Settled>();
  for (const call of calls.filter(({ id }) => id)) {
    const earlier = latest.get(`${call.id} ${call.name}`);
    if (earlier && !earlier.sent.isWhole && earlier.sent.isRestatedBy(call.arguments)) restarted.add(earlier);
    latest.set(`${call.id} ${call.name}`, call);
  }
  return calls.filter((call) => !restarted.has(call));
}

/** Gives a call that comes again without its id the identity of the earlier call with its name and arguments. */
function withLostIds(calls: readonly Settled[]): readonly Settled[] {
  if (calls.every(({ id }) => id)) return calls;
  const ids = new Map<string, string>();
  return calls.map((call) => {
    const key = `${call.name} ${fingerprintOf(call.arguments)}`;
    if (call.id) ids.set(key, call.id);
    return { ...call, identity: ids.get(key) ?? call.identity };
  });
}

function opensCall(call: Tracked, newId: boolean, name: string, text: string): boolean {
  const { sent } = call;
  if (name && call.name && name !== call.name) return true;
  if (text === "") return newId && name !== "" && call.name !== "" && sent.joined === "";
  const announced = newId || name !== "" || call.opening !== undefined;
  if (!announced || !text.trimStart().startsWith("{") || sent.takesBrace) return false;
  if (!sent.isWhole) return newId && name !== "" && !sent.isRestatedBy(text);
  // Some servers send "{}" as a placeholder before the real arguments.
  return sent.joined.trim() !== "{}" || newId || (call.opening?.id || call.id) !== call.id;
}

function withoutNulls(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
}
