// One approval. A card keeps its size whatever becomes of it, so the cards below it never move.
import type { Decision } from "../../../protocol/approval.js";
import { canonicalJson } from "../../../protocol/canonical-json.js";
import type { Pause } from "../../../protocol/pause.js";
import { button, element } from "./dom.js";
import { type Editor, editorOf } from "./fields.js";
import { sendDecision } from "./server.js";
import { fromNow, spelledOut, titleOf } from "./words.js";

type State = "open" | "sending" | "approved" | "denied" | "gone";

const BADGES: Record<State, string> = {
  open: "Waiting",
  sending: "Sending…",
  approved: "Approved",
  denied: "Denied",
  gone: "Closed",
};

export class Card {
  readonly element: HTMLElement;
  state: State = "open";
  readonly #editor: Editor;
  readonly #controls: HTMLFieldSetElement;
  readonly #badge = element("span", { className: "badge" });
  readonly #times = element("p", { className: "times" });
  readonly #note = element("p", { className: "note", role: "status" });
  readonly #reason = element("input", { placeholder: "Reason (optional)", ariaLabel: "Reason for your decision" });

  constructor(
    readonly pause: Pause,
    readonly onDecided: () => void,
  ) {
    const title = titleOf(pause.name);
    const actor = spelledOut(pause.actor);
    this.#editor = editorOf("Input", pause.input, pause.schema);
    const deny = button("Deny", () => this.decide(false), "deny");
    const approve = button("Approve", () => this.decide(true), "primary");
    const actions = element("div", { className: "actions" }, this.#reason, deny, approve);
    this.#controls = element("fieldset", { className: "controls" }, this.#editor.element, actions);

    const heading = element("h2", {}, title, element("span", {}, " for "), element("bdi", {}, actor));
    const why = pause.message ? [element("p", { className: "why" }, spelledOut(pause.message))] : [];
    const top = element("div", { className: "top" }, heading, this.#badge);
    const ariaLabel = `${title} for ${actor}`;
    this.element = element(
      "article",
      { tabIndex: -1, ariaLabel },
      top,
      this.#times,
      ...why,
      this.#controls,
      this.#note,
    );
    this.#times.title = `Asked on ${new Date(pause.at).toLocaleString()}`;
    this.#show("open");
    this.update(true);
  }

  /** Follows the server's list, which another reviewer or the expiry may have changed. */
  update(isListed: boolean): void {
    const { at, expiresAt } = this.pause;
    this.#times.textContent = `Asked ${fromNow(Math.min(at, Date.now()))} · expires ${fromNow(expiresAt)}`;
    if (this.state === "gone" && isListed) this.#show("open");
    if (this.state === "open" && !isListed) this.#show("gone", "This has been decided, or has expired.");
  }

  edit(): void {
    this.#controls.querySelector<HTMLElement>("textarea, select, input")?.focus();
  }

  async decide(approved: boolean): Promise<void> {
    if (this.state !== "open") return;
    try {
      const decision = this.#decision(approved);
      // A control that is disabled loses the focus, and the keyboard its place.
      this.element.focus({ preventScroll: true });
      this.#show("sending");
      const { resumed } = await sendDecision(this.pause.id, decision);
      const what = !approved ? "Denied." : decision.input === undefined ? "Approved." : "Approved with your changes.";
      this.#show(approved ? "approved" : "denied", resumed ? what : `${what} The call will go on later.`);
      this.onDecided();
    } catch (error) {
      this.#show("open", spelledOut((error as Error).message));
    }
  }

  #decision(approved: boolean): Decision {
    const input = approved ? this.#editor.read() : this.pause.input;
    const isEdited = canonicalJson(input) !== canonicalJson(this.pause.input);
    return { approved, input: isEdited ? input : undefined, reason: this.#reason.value.trim() || undefined };
  }

  #show(state: State, note = ""): void {
    this.state = state;
    this.element.dataset.state = state;
    this.#controls.disabled = state !== "open";
    this.#badge.textContent = BADGES[state];
    this.#note.textContent = note;
    // A long error scrolls, which the keyboard must be able to do too.
    this.#note.tabIndex = state === "open" && note ? 0 : -1;
  }
}
