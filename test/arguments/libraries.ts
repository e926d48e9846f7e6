import { toJsonSchema, toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { closed } from "./send.js";

export type Spelling = { library: string; input: unknown; jsonSchema?: object };

const zod3 = z3.object({
  id: z3.string(),
  speed: z3.enum(["slow", "Express"]),
  parcels: z3.array(z3.object({ grams: z3.number().int(), fragile: z3.boolean().optional() })),
  note: z3.string().nullable().optional(),
  retries: z3.number().int().optional(),
});
const zodMini = mini.object({
  id: mini.string(),
  speed: mini.enum(["slow", "Express"]),
  parcels: mini.array(mini.object({ grams: mini.int(), fragile: mini.optional(mini.boolean()) })),
  note: mini.nullish(mini.string()),
  retries: mini.optional(mini.int()),
});
const whole = v.pipe(v.number(), v.integer());
const valibot = v.object({
  id: v.string(),
  speed: v.picklist(["slow", "Express"]),
  parcels: v.array(v.object({ grams: whole, fragile: v.optional(v.boolean()) })),
  note: v.nullish(v.string()),
  retries: v.optional(whole),
});

/** One schema, a shipment, in every kind that a tool takes. */
export const SHIPMENTS: Spelling[] = [
  {
    library: "JSON Schema",
    input: closed({
      id: "string",
      speed: { enum: ["slow", "Express"] },
      parcels: { type: "array", items: closed({ grams: "integer", "fragile?": "boolean" }) },
      "note?": { type: ["string", "null"] },
      "retries?": "integer",
    }),
  },
  {
    library: "Zod 4",
    input: z.object({
      id: z.string(),
      speed: z.enum(["slow", "Express"]),
      parcels: z.array(z.object({ grams: z.int(), fragile: z.boolean().optional() })),
      note: z.string().nullish(),
      retries: z.int().optional(),
    }),
  },
  { library: "Zod 3", input: zod3, jsonSchema: zodToJsonSchema(zod3) },
  { library: "Zod Mini", input: zodMini, jsonSchema: mini.toJSONSchema(zodMini, { io: "input" }) },
  { library: "Valibot", input: toStandardJsonSchema(valibot) },
  { library: "bare Valibot", input: valibot, jsonSchema: toJsonSchema(valibot) },
  {
    library: "ArkType",
    input: type({
      id: "string",
      speed: "'slow' | 'Express'",
      parcels: type({ grams: "number.integer", "fragile?": "boolean" }).array(),
      "note?": "string | null",
      "retries?": "number.integer",
    }),
  },
];
