// Tools for terminal-chat.test.ts. They read a host value and have no actor, which a chat must not mind.
import { fromContext, steps, tool, toolbox } from "toolhaft";
import { z } from "zod";

const book = tool({
  name: "book",
  description: "Book a pickup.",
  inject: { steps, depot: fromContext<string>().optional() },
  execute: async (_, { steps }) =>
    `Booked for ${await steps.ask("day", { message: "Which day?", schema: z.enum(["mon", "tue"]) })}.`,
});

export default toolbox([book]);
