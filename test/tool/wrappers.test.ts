import { Document } from "@langchain/core/documents";
import { BaseRetriever } from "@langchain/core/retrievers";
import { RunnableLambda } from "@langchain/core/runnables";
import MiniSearch from "minisearch";
import {
  bus,
  fromContext,
  renderSchemas,
  renderSignatures,
  retrieverTool,
  runnableTool,
  runtime,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, recorder } from "../support/calls.js";

const named = { name: "find", description: "Finds passages." };
const PASSAGES = ["Returns take 30 days.", "Shipping is free.", "Returns need a receipt."];

describe("retrieverTool", () => {
  it("shows the text of a LangChain retriever's documents, and keeps them as the artifact", async () => {
    class Words extends BaseRetriever {
      lc_namespace = ["test"];
      override async _getRelevantDocuments(query: string): Promise<Document[]> {
        return PASSAGES.filter((text) => text.includes(query)).map((pageContent) => new Document({ pageContent }));
      }
    }
    const find = retrieverTool(new Words(), named);
    const [some, none] = await toolbox([find]).executeAll([
      callOf("find", { query: "Returns" }),
      callOf("find", { query: "?" }),
    ]);
    expect(textOf(some!)).toBe("Returns take 30 days.\n\nReturns need a receipt.");
    expect((artifactOf(some!) as Document[])[0]).toBeInstanceOf(Document);
    expect(textOf(none!)).toBe("No documents were found.");
    expect(find.spec.effect).toBe("read");
  });

  it("searches an injected MiniSearch index, with its own format", async () => {
    const index = new MiniSearch({ fields: ["text"] });
    index.addAll(PASSAGES.map((text, id) => ({ id, text })));
    const find = retrieverTool((query, { index }) => index.search(query), {
      ...named,
      inject: { index: fromContext<MiniSearch>() },
      format: ({ id }) => `#${id}`,
      separator: " ",
    });
    expect(textOf(await toolbox([find]).execute(callOf("find", { query: "shipping" }), { context: { index } }))).toBe(
      "#1",
    );
  });

  it("asks over the bus", async () => {
    const shared = bus();
    shared.on<string>("recall", (query) => `first on ${query}`);
    shared.on<string>("recall", async (query) => `second on ${query}`);
    const find = retrieverTool((query, { bus }) => bus.request<string>("recall", query), {
      ...named,
      inject: { bus: runtime.bus.required() },
    });
    expect(textOf(await toolbox([find], { bus: shared }).execute(callOf("find", { query: "q" })))).toBe(
      "first on q\n\nsecond on q",
    );
  });
});

describe("runnableTool", () => {
  it("wraps a LangChain chain, which takes a string unless told otherwise and gets the signal and tags", async () => {
    const chain = RunnableLambda.from((text: string) => text.length).pipe((length, config) => [
      length,
      Boolean(config.signal),
      config.tags?.includes("t"),
    ]);
    const result = await toolbox([runnableTool(chain, named)]).execute(callOf("find", { input: "four" }), {
      tags: ["t"],
    });
    expect(artifactOf(result)).toEqual([4, true, true]);
  });

  it("takes the name, description and schema of a runnable that has them", async () => {
    const own = RunnableLambda.from(({ a }: { a: number }) => a * 2).asTool({
      name: "double",
      description: "Doubles.",
      schema: z.object({ a: z.number() }),
    });
    const double = runnableTool(own);
    expect(double.spec).toMatchObject({ name: "double", description: "Doubles.", inputSchema: { required: ["a"] } });
    expect(await double.invoke({ a: 2 })).toBe(4);
  });

  it("nests a wrapped tool's events under its own", async () => {
    const { events, onEvent } = recorder();
    await runnableTool(tool({ ...named, execute: () => 1 }), { name: "outer" }).invoke({}, { onEvent });
    expect(events.map(({ parentId }) => parentId)).toEqual([undefined, events[0]?.id, events[0]?.id, undefined]);
  });
});

describe("renderers", () => {
  const Node = z
    .object({
      name: z.string(),
      get children() {
        return z.array(Node);
      },
    })
    .meta({ id: "Node" });
  const input = z.object({
    query: z.string().describe("Words\nto find."),
    sort: z.enum(["new", "old"]).optional(),
    ids: z.array(z.union([z.string(), z.number()])),
    near: z.object({ lat: z.number() }).nullable(),
    tree: Node,
  });
  const specs = [
    tool({ ...named, input, execute: () => 1 }).spec,
    tool({ name: "ping", description: "Pings.", execute: () => 1 }).spec,
  ];

  it("write signatures, with recursion by name", () => {
    expect(renderSignatures(specs).split("\n")).toEqual([
      'find(query: string, sort?: "new" | "old", ids: (string | number)[], near: { lat: number } | null, tree: Node) - Finds passages.',
      "  query: Words to find.",
      "  type Node = { name: string, children: Node[] }",
      "ping() - Pings.",
    ]);
  });

  it("write whole schemas", () => {
    expect(renderSchemas(specs)).toContain(
      `find - Finds passages.\n  Arguments: ${JSON.stringify(specs[0]?.inputSchema)}\nping`,
    );
  });
});
