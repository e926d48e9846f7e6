import { reviewHandler } from "toolhaft/http";
import { support } from "@/lib/agent";
import { supervisorOf } from "@/lib/sign-in";

const handler = reviewHandler(support, {
  reviewer: ({ headers }) => ({ id: supervisorOf(headers), may: (pause) => pause.from === "reviewer" }),
  context: (customer) => ({ customer }),
});

export { handler as GET, handler as POST };
