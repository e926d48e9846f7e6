import OpenAI from "openai";
import pg from "pg";
import { agent, toolbox } from "toolhaft";
import { openaiChatModel } from "toolhaft/openai";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore } from "toolhaft/sqlite";
import { demoModel } from "./demo-model";
import { DATA } from "./shop";
import { tools } from "./tools";

const { DATABASE_URL, OPENAI_MODEL } = process.env;

// A short lease, so that you need not wait long for a turn that you killed to be taken up again.
const lease = 10_000;
const store = DATABASE_URL
  ? postgresStore(new pg.Pool({ connectionString: DATABASE_URL }), { lease })
  : sqliteStore(`${DATA}/desk.db`, { lease });

export const support = agent({
  name: "support",
  model: OPENAI_MODEL ? openaiChatModel(new OpenAI(), { model: OPENAI_MODEL }) : demoModel,
  instructions:
    "You are the support desk of Crema, a coffee shop that is open from 09:00 to 17:00 UTC. Be brief, and write plain text.",
  tools: toolbox(tools, { store, actor: ({ customer }) => customer }),
});
