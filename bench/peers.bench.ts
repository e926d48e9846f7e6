// The same tool in each library, in CPU time. Ours is a write with an injected value and an actor, on the memory store.
import "./prepare-peers.js";
import { type Contender, measure, report } from "./measure.js";
import { type Entrant, RESULT, tally, TEXT } from "./speed/entrant.js";
import { aiSdk, floor, langChain, mastra, mcpSdk, openAiAgents, toolhaft } from "./speed/entrants.js";

const entrants = [floor(), toolhaft(), aiSdk(), langChain(), openAiAgents(), mastra(), await mcpSdk()];
const agents = entrants.filter((entrant): entrant is Required<Entrant> => entrant.agent !== undefined);

/** Repeats the work, and checks that the tool really ran as often as it should have. */
function checked(name: string, runsEach: number, work: () => Promise<unknown>): Contender {
  return async (count) => {
    const expected = tally.runs + count * runsEach;
    for (let done = 0; done < count; done++) await work();
    if (tally.runs !== expected) throw new Error(`${name} did not run the tool once for each call.`);
  };
}

async function timeCalls(): Promise<void> {
  for (const { name, call } of entrants)
    if ((await call()) !== RESULT) throw new Error(`${name} gave the wrong result.`);
  const times = await measure(Object.fromEntries(entrants.map(({ name, call }) => [name, checked(name, 1, call)])), {
    rounds: 21,
  });
  const rows = entrants.map(({ name, route }) => {
    const time = times[name] as number;
    return { Library: name, Through: route, µs: time, Floors: time / (times["Floor"] as number) };
  });
  report("One call, from JSON text to result", rows);
}

/** A run is two steps: the model makes its calls, then reads their results and answers. */
async function runsOf(size: number): Promise<Record<string, Contender>> {
  const calls = Array.from({ length: size }, (_, position) => ({ id: `call_${position}`, name: "refund", text: TEXT }));
  const contenders: Record<string, Contender> = {};
  for (const { name, agent } of agents) {
    let seen: string | undefined;
    await agent({ calls: calls.slice(0, 2), onResults: ([first]) => (seen = first?.text) })();
    if (seen !== RESULT) throw new Error(`The model of ${name} did not get the tool's result.`);
    contenders[name] = checked(name, size, agent({ calls }));
  }
  return contenders;
}

function reportRuns(title: string, times: Record<string, number>, unit: string, divisor: number): void {
  const ours = times["Toolhaft"] as number;
  const rows = Object.entries(times).map(([name, time]) => {
    return { Library: name, [unit]: time / divisor, "Times ours": time / ours };
  });
  report(title, rows);
}

/** A library that takes seconds for this is timed once, so that the benchmark ends. */
async function timeWideSteps(): Promise<void> {
  const quick: Record<string, Contender> = {};
  const slow: Record<string, number> = {};
  for (const [name, run] of Object.entries(await runsOf(1000))) {
    const before = process.cpuUsage();
    await run(1);
    const { user, system } = process.cpuUsage(before);
    if (user + system > 3_000_000) slow[`${name} (one run)`] = user + system;
    else quick[name] = run;
  }
  reportRuns(
    "1,000 parallel calls in an agent step",
    { ...(await measure(quick, { rounds: 5 })), ...slow },
    "ms",
    1000,
  );
}

await timeCalls();
const steps = await measure(await runsOf(1), { rounds: 21 });
reportRuns("One agent step: half of a run with one call and an answer", steps, "µs", 2);
await timeWideSteps();
