import type { AuthInfo } from "@modelcontextprotocol/server";
import { fromContext, type Store, tool, toolbox, type Toolbox } from "toolhaft";
import { z } from "zod";

export type Caller = { user: string };

/** Tokens are written `user` or `user.anything`, so that one user can have several. */
export const byToken = {
  verify: (token: string): AuthInfo | undefined =>
    token === "nobody" ? undefined : { token, clientId: "app", scopes: [], extra: { user: token.split(".")[0] } },
  context: (auth: AuthInfo | undefined): Caller => ({ user: String(auth?.extra?.user) }),
};

export function shop(store?: Store): { box: Toolbox<Caller>; refunds: string[] } {
  const user = fromContext<string>();
  const refunds: string[] = [];
  const whoami = tool({
    name: "whoami",
    description: "Name the caller.",
    effect: "read",
    inject: { user },
    execute: (_, { user }) => user,
  });
  const audit = tool({
    name: "audit",
    description: "For admins.",
    inject: { user },
    enabled: ({ user }) => user === "admin",
    execute: () => "books",
  });
  const refund = tool({
    name: "refund",
    description: "Refund an amount.",
    input: z.object({ amount: z.number(), note: z.string().optional() }),
    inject: { user },
    approval: ({ amount }) => amount > 50,
    execute({ amount }, { user }) {
      refunds.push(`${user} ${amount}`);
      return `Refunded ${amount}.`;
    },
  });
  return { box: toolbox([whoami, audit, refund], { actor: ({ user }) => user, store }), refunds };
}

export function text(value: string): { type: "text"; text: string }[] {
  return [{ type: "text", text: value }];
}

export function failed(code: string): object {
  return { isError: true, _meta: { "toolhaft/error": code } };
}
