export type * from "../../src/cli/dev/views.js";

/** The token is in the page's own query. */
export function addressOf(action: string): string {
  return `/api/${action}${location.search}`;
}

/** Throws what the server says if it refuses. */
export async function ask<Answer>(action: string, body: object = {}): Promise<Answer> {
  const response = await fetch(addressOf(action), { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is toolhaft dev still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Answer;
}
