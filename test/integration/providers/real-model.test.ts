import OpenAI from "openai";
import { agent, tool, toolbox } from "toolhaft";
import { openaiChatModel } from "toolhaft/openai";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { LONG } from "../../support/long.js";
import { llamaServer, MODEL_NAME } from "../../support/provider-server-llama.js";

const server = await llamaServer();
afterAll(() => server.close());

test.each(LONG ? [false, true] : [true])(
  "a real model makes a call that runs, and its server takes the result (streamed: %s)",
  async (streamed) => {
    const cities: string[] = [];
    const weather = tool({
      name: "weather.get",
      description: "Get the current weather in a city.",
      // Sent as they are, this pattern and this length break llama.cpp's grammar.
      input: z.object({ city: z.string().regex(/^\D+$/).max(5000) }),
      execute: ({ city }) => `Sunny in ${cities[cities.push(city) - 1]}.`,
    });
    const client = new OpenAI({ baseURL: server.baseURL, apiKey: "none", maxRetries: 0 });
    const model = openaiChatModel(client, { model: MODEL_NAME, dialect: "plain", temperature: 0, max_tokens: 48 });
    const run = await agent({ model, tools: toolbox([weather]), maxSteps: 2 }).run(
      "What is the weather in Paris?",
      streamed ? { onEvent() {} } : {},
    );
    expect(run.error).toBeUndefined();
    expect(cities[0]).toBe("Paris");
    expect(run.messages.filter(({ role }) => role === "assistant")).toHaveLength(2);
    expect(run.usage.outputTokens).toBeGreaterThan(0);
  },
);
