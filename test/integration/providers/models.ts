import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import type { Model } from "toolhaft";
import { anthropicModel } from "toolhaft/anthropic";
import { geminiModel } from "toolhaft/gemini";
import { openaiChatModel, openaiResponsesModel } from "toolhaft/openai";
import { afterEach, beforeEach, expect } from "vitest";
import { type Format, type ProviderServer, providerServer } from "../../support/provider-server.js";

/** A fresh server for each test. Any request that it refuses fails the test. */
export let server: ProviderServer;

beforeEach(async () => {
  server = await providerServer();
});

afterEach(async () => {
  await server.close();
  expect(server.refusals).toEqual([]);
});

/** A model on the format's official client, pointed at the server. */
export function modelOf(format: Format, params: object = {}): Model {
  const options = { apiKey: "none", maxRetries: 0 };
  const openai = new OpenAI({ ...options, baseURL: `${server.url}/v1` });
  if (format === "chat") return openaiChatModel(openai, { model: "m", ...params });
  if (format === "responses") return openaiResponsesModel(openai, { model: "m", store: false, ...params });
  if (format === "anthropic")
    return anthropicModel(new Anthropic({ ...options, baseURL: server.url }), {
      model: "m",
      max_tokens: 100,
      ...params,
    });
  return geminiModel(new GoogleGenAI({ apiKey: "none", vertexai: false, httpOptions: { baseUrl: server.url } }), {
    model: "m",
    ...params,
  });
}

/** A request's body as text, for asking what it holds. */
export function sent(index: number = -1): string {
  return JSON.stringify(server.requests.at(index));
}
