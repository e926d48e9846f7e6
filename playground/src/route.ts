import { useSyncExternalStore } from "react";

export const SECTIONS = { tools: "Tools", chat: "Chat", runs: "Runs", approvals: "Approvals" };
export type Section = keyof typeof SECTIONS;

export function linkTo(section: Section, item = ""): string {
  return `#${new URLSearchParams({ [section]: item }).toString().replace(/=$/, "")}`;
}

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The section, and the tool or run that is picked in it. */
export function useRoute(): [section: Section, item: string] {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [[section, item] = ["", ""]] = new URLSearchParams(hash.slice(1));
  return Object.hasOwn(SECTIONS, section) ? [section as Section, item] : ["tools", ""];
}
