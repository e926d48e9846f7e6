import { after } from "next/server";
import { chatHandler } from "toolhaft/http";
import { support } from "@/lib/agent";
import { customerOf } from "@/lib/sign-in";

const handler = chatHandler(support, {
  context: ({ headers }) => ({ customer: customerOf(headers) }),
  waitUntil: after,
});

export { handler as GET, handler as POST };
