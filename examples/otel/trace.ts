// Prints the spans of one run. On Node 22.18 or later: node examples/otel/trace.ts
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { agent, tool, toolbox } from "toolhaft";
import { otel } from "toolhaft/otel";
import { scriptedModel } from "toolhaft/testing";

const exporter = new InMemorySpanExporter();
const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("shop");

const hours = tool({ name: "hours", description: "Give the opening hours.", effect: "read", execute: () => "9 to 5" });
const model = scriptedModel([{ calls: [{ name: "hours" }] }, "We open at 9."]);
const support = agent({ name: "support", model, tools: toolbox([hours], { onEvent: otel(tracer) }) });
await support.run("When do you open?");

function printUnder(parentId: string | undefined, indent: string): void {
  const children = exporter.getFinishedSpans().filter((span) => span.parentSpanContext?.spanId === parentId);
  for (const span of children) {
    console.log(indent + span.name);
    printUnder(span.spanContext().spanId, `${indent}  `);
  }
}
printUnder(undefined, "");
