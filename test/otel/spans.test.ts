import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  InMemorySpanExporter,
  ParentBasedSampler,
  type ReadableSpan,
  SimpleSpanProcessor,
  type TracerConfig,
} from "@opentelemetry/sdk-trace-base";
import { agent, fromContext, runtime, tool, toolbox } from "toolhaft";
import { mcpTools } from "toolhaft/mcp";
import { otel, type OtelOptions } from "toolhaft/otel";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { overMcp, REVISIONS } from "../support/mcp.js";

function tracing(options?: OtelOptions, config?: TracerConfig) {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ ...config, spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    "test",
  );
  const spans = (): ReadableSpan[] => exporter.getFinishedSpans();
  return { onEvent: otel(tracer, options), spans, named: (name: string) => spans().find((span) => span.name === name) };
}

/** Each span as its path from the root, sorted. */
function pathsOf(spans: ReadableSpan[]): string[] {
  const pathOf = ({ name, parentSpanContext }: ReadableSpan): string => {
    const parent = spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
    return parent ? `${pathOf(parent)} > ${name}` : name;
  };
  return spans.map(pathOf).sort();
}

const everythingIn = (spans: ReadableSpan[]): string =>
  JSON.stringify(spans.map(({ name, attributes, events, status, links }) => [name, attributes, events, status, links]));

const context = { key: "s3cret-key" };
const lookup = tool({
  name: "lookup",
  description: "Find an order.",
  effect: "read",
  input: z.object({ order: z.string() }),
  inject: { key: fromContext<string>() },
  execute: (_, { key }) => ({ key }),
  toModel: () => "a teapot",
});
const check = tool({
  name: "check",
  description: "Check an order.",
  inject: { tools: runtime.tools.required() },
  execute: (_, { tools }) => tools.call(lookup, { order: "order-17" }).then(() => "checked"),
});
const crash = tool({
  name: "crash",
  description: "Fail.",
  effect: "read",
  execute: () => Promise.reject(new Error("s3cret-error")),
});
const usage = { inputTokens: 10, outputTokens: 2, cachedInputTokens: 4 };

async function tracedRun(options?: OtelOptions) {
  const traced = tracing(options);
  const model = scriptedModel([
    { calls: [{ name: "check" }, { name: "crash" }, { name: "made_up" }], usage },
    { text: "All good.", usage },
  ]);
  await agent({ name: "support", model, tools: toolbox([lookup, check, crash]), onEvent: traced.onEvent }).run(
    "Where is it?",
    { context, metadata: context },
  );
  return traced;
}

describe("otel", () => {
  it("nests requests and calls under the run, and siblings under their caller", async () => {
    const { spans, named } = await tracedRun();
    expect(pathsOf(spans())).toEqual(
      [
        "",
        " > chat scripted",
        " > chat scripted",
        " > execute_tool",
        " > execute_tool check",
        " > execute_tool check > execute_tool lookup",
        " > execute_tool crash",
      ].map((path) => `invoke_agent support${path}`),
    );
    expect(named("invoke_agent support")).toMatchObject({
      status: { code: SpanStatusCode.UNSET },
      attributes: {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "scripted",
        "gen_ai.usage.input_tokens": 20,
      },
    });
    expect(named("chat scripted")).toMatchObject({
      kind: SpanKind.CLIENT,
      attributes: {
        "gen_ai.request.model": "scripted",
        "gen_ai.usage.cache_read.input_tokens": 4,
        "gen_ai.response.finish_reasons": ["tool_call"],
      },
    });
    expect(named("execute_tool check")?.attributes).toEqual({
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "check",
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": "call_1_1",
      "gen_ai.agent.name": "support",
      "toolhaft.status": "ok",
    });
    expect(named("execute_tool lookup")?.attributes).not.toHaveProperty(["gen_ai.tool.call.id"]);
    expect(named("execute_tool crash")).toMatchObject({
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "unexpected_error" },
    });
  });

  it.each([
    [{}, []],
    [{ inputs: true }, ["order-17", "Where is it?"]],
    [{ outputs: true }, ["a teapot", "All good."]],
    [{ inputs: true, outputs: true }, ["order-17", "Where is it?", "a teapot", "All good."]],
  ])("with %j records %j, and never context, an artifact or an error's text", async (options, recorded) => {
    const all = everythingIn((await tracedRun(options)).spans());
    expect(
      ["order-17", "Where is it?", "a teapot", "All good.", "s3cret"].filter((each) => all.includes(each)),
    ).toEqual(recorded);
  });

  it("marks a failed request and its run, without the error's text", async () => {
    const { onEvent, spans } = tracing({ inputs: true, outputs: true });
    await agent({ model: scriptedModel([new Error("s3cret")]), tools: toolbox([]), onEvent }).run("Hello");
    expect(spans().map(({ name, attributes }) => [name, attributes["error.type"]])).toEqual([
      ["chat scripted", "_OTHER"],
      ["invoke_agent", "failed"],
    ]);
    expect(everythingIn(spans())).not.toContain("s3cret");
  });

  it("shows a pause as no error, and counts no request or token twice on a resume", async () => {
    const { onEvent, spans } = tracing();
    const box = toolbox([tool({ name: "pay", description: "Pay.", approval: true, execute: () => "paid" })], {
      onEvent,
    });
    const payer = agent({
      model: scriptedModel([
        { calls: [{ name: "pay" }], usage },
        { text: "Paid.", usage },
      ]),
      tools: box,
    });
    const { id, approvals } = await payer.run("Pay");
    await box.decide(String(approvals[0]?.id), { approved: true });
    await payer.resume(id);
    expect(
      spans().map(({ name, attributes }) => [
        name,
        attributes["toolhaft.status"],
        attributes["gen_ai.usage.input_tokens"],
      ]),
    ).toEqual([
      ["execute_tool pay", "pending", undefined],
      ["chat scripted", undefined, 10],
      ["invoke_agent", "paused", 10],
      ["execute_tool pay", "ok", undefined],
      ["chat scripted", undefined, 10],
      ["invoke_agent", "done", 10],
    ]);
    expect(spans().filter(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([]);
  });

  it("nests an agent that is used as a tool under that call", async () => {
    const { onEvent, spans } = tracing();
    const inner = agent({ name: "inner", model: scriptedModel(["Found."]), tools: toolbox([]) });
    await inner.asTool({ name: "ask", description: "Ask." }).invoke({ input: "Look" }, { onEvent });
    expect(pathsOf(spans()).at(-1)).toBe("execute_tool ask > invoke_agent inner > chat scripted");
  });

  it("keeps concurrent calls apart", async () => {
    const { onEvent, spans } = tracing();
    const box = toolbox([check, lookup], { onEvent });
    await Promise.all(
      Array.from({ length: 20 }, (_, id) => box.execute({ id: String(id), name: "check", arguments: {} }, { context })),
    );
    const traces = spans().map((span) => span.spanContext().traceId);
    expect([traces.length, new Set(traces).size]).toEqual([40, 20]);
  });

  it("says what it takes", () => {
    expect(() => otel(new BasicTracerProvider() as never)).toThrow("takes a tracer");
  });
});

describe.each(REVISIONS)("a trace across MCP %s", (revision) => {
  const sent = { name: "lookup", arguments: { order: "17" } };

  it("goes on in the server under the client's call", async () => {
    const [near, far] = [tracing(), tracing()];
    const client = await overMcp(toolbox([lookup]), revision, { context, onEvent: far.onEvent });
    await toolbox(await mcpTools(client, { prefix: "far_" }), { onEvent: near.onEvent }).execute({
      ...sent,
      id: "1",
      name: "far_lookup",
    });
    expect(pathsOf([...near.spans(), ...far.spans()])).toEqual([
      "execute_tool far_lookup",
      "execute_tool far_lookup > execute_tool lookup",
    ]);
    expect(far.spans()[0]?.spanContext().traceId).toBe(near.spans()[0]?.spanContext().traceId);
  });

  it("keeps the caller's state and sampling, and ignores a malformed context", async () => {
    const { onEvent, spans } = tracing({}, { sampler: new ParentBasedSampler({ root: new AlwaysOffSampler() }) });
    const client = await overMcp(toolbox([lookup]), revision, { context, onEvent });
    const ids = `00-${"a".repeat(32)}-${"b".repeat(16)}`;
    for (const traceparent of [`${ids}-01`, `${ids}-00`, "nonsense", 7]) {
      expect(
        (await client.callTool({ ...sent, _meta: { traceparent, tracestate: "vendor=1" } })).isError,
      ).toBeUndefined();
    }
    expect(spans().map((span) => [span.parentSpanContext?.spanId, span.spanContext().traceState?.serialize()])).toEqual(
      [["b".repeat(16), "vendor=1"]],
    );
  });
});
