import { execFileSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { compiled, type LooseTool } from "../compiler/project.js";

/** A name, Python's parameters, TypeScript's, and the parameters that both document. */
const PAIRS: [name: string, python: string, typescript: string, documented: string[]][] = [
  [
    "primitives",
    "text: str, ratio: float, count: int, on: bool",
    "text: string, ratio: number, count: Integer, on: boolean",
    ["text", "ratio", "count", "on"],
  ],
  [
    "defaults",
    'query: str, limit: int = 10, sort: str = "new"',
    'query: string, limit: Integer = 10, sort = "new"',
    ["query", "limit", "sort"],
  ],
  ["nullable", "a: Optional[str], b: Optional[float] = None", "a: string | null, b: number | null = null", ["a", "b"]],
  ["choices", 'size: Literal["s", "m", "l"], unit: Unit', 'size: "s" | "m" | "l", unit: Unit', ["size", "unit"]],
  [
    "collections",
    "tags: list[str], scores: dict[str, float], at: tuple[float, str]",
    "tags: string[], scores: Record<string, number>, at: [number, string]",
    ["tags", "scores", "at"],
  ],
  ["nested", "name: str, homes: list[Address]", "name: string, homes: Address[]", ["name", "homes"]],
  [
    "limited",
    "n: Annotated[int, Field(ge=1, le=5)], when: datetime, id: Union[str, float]",
    "/** @minimum 1 @maximum 5 */ n: Integer, when: Date, id: string | number",
    ["n", "when", "id"],
  ],
  [
    "injected",
    "user: Annotated[str, InjectedToolArg], query: str",
    'user: Injected<string, "user">, query: string',
    ["user", "query"],
  ],
  ["call_id", "text: str, id: Annotated[str, InjectedToolCallId]", "text: string, id: ToolCallId", ["text"]],
  [
    "all_hidden",
    "db: Annotated[dict, InjectedToolArg], config: RunnableConfig",
    'db: Injected<object, "db">, config: ToolRuntime',
    [],
  ],
];

const PYTHON = `
import json
from datetime import datetime
from enum import Enum
from typing import Annotated, Literal, Optional, Union
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, Field

class Unit(str, Enum):
    KG = "kg"
    LB = "lb"

class Address(BaseModel):
    street: str = Field(description="The street.")
    floor: int = 0
${PAIRS.map(([name, parameters, , documented]) => {
  const section = documented.map((key) => `        ${key}: About ${key}.\n`).join("");
  return `
@tool(parse_docstring=True)
def ${name}(${parameters}):
    """Try ${name}.\n\n    Args:\n${section}    """\n`;
}).join("")}
print(json.dumps([convert_to_openai_tool(each)["function"] for each in [${PAIRS.map(([name]) => name).join(", ")}]]))`;

const TYPESCRIPT = `
/** @integer */ type Integer = number;
enum Unit { Kg = "kg", Lb = "lb" }
interface Address { /** The street. */ street: string; /** @default 0 */ floor?: Integer }
${PAIRS.map(([name, , parameters, documented]) => {
  const tags = documented.map((key) => ` * @param ${key} About ${key}.\n`).join("");
  return `/**\n * Try ${name}.\n * @tool\n${tags} */\nfunction ${name}(${parameters}) {}`;
}).join("\n")}
export const tools = [${PAIRS.map(([name]) => `tool(${name})`).join(", ")}];`;

/**
 * Leaves out the two ways in which ours is stricter on purpose: objects are closed, and a date's format is
 * enforced.
 */
function loosened(schema: unknown): unknown {
  return JSON.parse(JSON.stringify(schema), function (this: { format?: string }, key, value: unknown) {
    const isStricter =
      (key === "additionalProperties" && value === false) || (key === "pattern" && this.format === "date-time");
    return isStricter ? undefined : value;
  });
}

let theirs: unknown[];
let ours: LooseTool[];

beforeAll(async () => {
  const python = process.env.PYTHON_WITH_LANGCHAIN;
  if (!python) throw new Error("Set PYTHON_WITH_LANGCHAIN to a Python that has langchain-core installed.");
  theirs = JSON.parse(execFileSync(python, ["-c", PYTHON], { encoding: "utf8" })) as unknown[];
  ours = (await compiled<{ tools: LooseTool[] }>(TYPESCRIPT)).tools;
});

test.each(PAIRS.map(([name], index) => ({ name, index })))(
  "the model sees what LangChain shows it for $name",
  ({ index }) => {
    const { name, description, inputSchema } = (ours[index] as LooseTool).spec;
    expect({ name, description, parameters: loosened(inputSchema) }).toEqual(theirs[index]);
  },
);
