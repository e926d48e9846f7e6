import type { ReactNode } from "react";

/** Stands in for the form library's Markdown renderer. */
export function Markdown({ children }: { children: string }): ReactNode {
  return <span>{children}</span>;
}
