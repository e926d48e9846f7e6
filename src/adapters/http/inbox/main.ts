// The inbox in the browser. Cards are only ever added at the end, and leave only when the reviewer asks.
import { Card } from "./card.js";
import { button, element } from "./dom.js";
import { fetchPauses } from "./server.js";

const PAGE_SIZE = 20;
const POLL_EVERY = 3000;

let cards: Card[] = [];
/** The last id of each page before this one. */
let pagesBefore: string[] = [];
let hasMore = false;

const summary = element("p", { role: "status" }, "Loading…");
const list = element("div", { className: "cards" });
const empty = element(
  "div",
  { className: "empty", hidden: true },
  element("h2", {}, "Nothing is waiting"),
  element("p", {}, "New requests appear here as they arrive."),
);
const clear = button("Clear decided", () => turnTo(pagesBefore));
const previous = button("Previous", () => turnTo(pagesBefore.slice(0, -1)));
const next = button("Next", () => turnTo([...pagesBefore, ...cards.slice(-1).map(({ pause }) => pause.id)]));

function showSummary(): void {
  const open = cards.filter(({ state }) => state === "open" || state === "sending").length;
  const page = pagesBefore.length > 0 || hasMore ? ` on page ${pagesBefore.length + 1}` : "";
  summary.textContent = `${open} waiting${page}`;
  summary.className = "";
  document.title = open > 0 ? `(${open}${hasMore ? "+" : ""}) Approvals` : "Approvals";
  empty.hidden = cards.length > 0;
  clear.disabled = open === cards.length;
  previous.disabled = pagesBefore.length === 0;
  next.disabled = !hasMore;
}

let latestRefresh = 0;

async function refresh(): Promise<void> {
  const mine = ++latestRefresh;
  try {
    const pauses = await fetchPauses(PAGE_SIZE + 1, pagesBefore.at(-1));
    if (mine !== latestRefresh) return;
    for (const card of cards) card.update(pauses.some(({ id }) => id === card.pause.id));
    const unseen = pauses.filter(({ id }) => !cards.some((card) => card.pause.id === id));
    const added = unseen.slice(0, PAGE_SIZE - cards.length).map((pause) => new Card(pause, showSummary));
    cards.push(...added);
    list.append(...added.map((card) => card.element));
    hasMore = unseen.length > added.length;
    showSummary();
  } catch (error) {
    summary.textContent = (error as Error).message;
    summary.className = "fault";
  }
}

async function turnTo(pages: string[]): Promise<void> {
  // Staying on the page keeps the open cards, with whatever was typed in them.
  cards = pages === pagesBefore ? cards.filter(({ state }) => state === "open" || state === "sending") : [];
  pagesBefore = pages;
  list.replaceChildren(...cards.map((card) => card.element));
  for (const control of [clear, previous, next]) control.disabled = true;
  await refresh();
  cards[0]?.element.focus();
}

function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const index = cards.findIndex((card) => card.element.contains(target));
  const card = cards[index];
  if (event.key === "Escape") return card?.element.focus();
  if (event.key === "Enter" && event.repeat && target.matches("button")) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  if (event.key === "j") cards[index + 1]?.element.focus();
  else if (event.key === "k") cards[index - 1]?.element.focus();
  else if (event.key === "e") card?.edit();
  else if (event.key === "a" || event.key === "d") void (event.repeat || card?.decide(event.key === "a"));
  else return;
  event.preventDefault();
}

const KEYS = { j: "next", k: "previous", e: "edit", Esc: "leave a field", a: "approve", d: "deny" };
const keys = Object.entries(KEYS).map(([key, does]) => element("span", {}, element("kbd", {}, key), ` ${does}`));
const title = element("div", {}, element("h1", {}, "Approvals"), summary);
document.body.append(
  element("header", {}, title, element("nav", { ariaLabel: "Pages" }, clear, previous, next)),
  element("main", {}, list, empty),
  element("footer", {}, ...keys),
);
addEventListener("keydown", onKey);

for (const control of [clear, previous, next]) control.disabled = true;
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_EVERY));
}
