import type { Model } from "../protocol/model.js";
import { anthropicModel } from "../providers/anthropic/index.js";
import { geminiModel } from "../providers/gemini/index.js";
import { openaiChatModel, openaiResponsesModel } from "../providers/openai/index.js";
import { UsageError } from "./exit.js";
import { note } from "./output.js";
import { importFromProject } from "./project-package.js";
import { paintNote } from "./text.js";

type Client = new (options: object) => never;
type Connection = { apiKey: string; baseURL: string | undefined };

type Provider = {
  package: string;
  client: string;
  variables: readonly string[];
  model(Client: Client, connection: Connection, model: string): Model;
};

const OPENAI = { package: "openai", client: "OpenAI", variables: ["OPENAI_API_KEY"] };

const PROVIDERS: Record<string, Provider> = {
  openai: {
    ...OPENAI,
    // Local servers turn schemas into grammars, and fail on much that OpenAI takes.
    model: (Client, connection, model) =>
      openaiChatModel(new Client(connection), { model, dialect: connection.baseURL ? "plain" : "openai" }),
  },
  "openai-responses": {
    ...OPENAI,
    model: (Client, connection, model) => openaiResponsesModel(new Client(connection), { model }),
  },
  anthropic: {
    package: "@anthropic-ai/sdk",
    client: "Anthropic",
    variables: ["ANTHROPIC_API_KEY"],
    model: (Client, connection, model) => anthropicModel(new Client(connection), { model, max_tokens: 8192 }),
  },
  gemini: {
    package: "@google/genai",
    client: "GoogleGenAI",
    variables: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    model: (Client, { apiKey, baseURL }, model) =>
      geminiModel(new Client({ apiKey, httpOptions: { baseUrl: baseURL } }), { model }),
  },
};

/** The model of `--model provider:name` and `--model-url`, on the official client from the project of `toolsFile`. */
export async function loadModel(choice: string, baseUrl: string | undefined, toolsFile: string): Promise<Model> {
  const [, label = "", name] = /^([^:]+):(.+)$/.exec(choice) ?? [];
  const provider = Object.hasOwn(PROVIDERS, label) ? PROVIDERS[label] : undefined;
  if (!provider || !name) {
    const labels = Object.keys(PROVIDERS).join(", ");
    throw new UsageError(`--model takes PROVIDER:NAME, not "${choice}". The providers are ${labels}.`);
  }
  if (baseUrl !== undefined && !(/^https?:/i.test(baseUrl) && URL.canParse(baseUrl))) {
    throw new UsageError(
      `--model-url (or --base-url) takes an address such as http://127.0.0.1:8080/v1, not "${baseUrl}".`,
    );
  }
  const apiKey = keyFor(provider, baseUrl);
  const exports = await importFromProject<Record<string, Client>>(provider.package, toolsFile);
  const Client = exports?.[provider.client];
  if (!Client) throw new UsageError(`--model ${label} needs its client. Run "npm install ${provider.package}".`);
  return provider.model(Client, { apiKey, baseURL: baseUrl }, name);
}

function keyFor({ variables }: Provider, baseUrl: string | undefined): string {
  const key = variables.map((variable) => process.env[variable]).find(Boolean);
  if (key) return key;
  const names = variables.join(" or ");
  if (baseUrl === undefined) throw new UsageError(`This model needs a key. Set ${names}.`);
  note(paintNote("dim", `Going on without a key. If the server wants one, set ${names}.`));
  // The clients refuse to start with none.
  return "none";
}
