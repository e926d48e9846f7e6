import type { Entry, Inventory } from "../../../core.js";
import type { Fault } from "../finding.js";

/** Whether the pipeline will throw when it has to know whom a call acts for. */
export function lacksActor({ actor, needsActor }: Inventory): boolean {
  return needsActor && !actor;
}

export function actorFaults({ tool }: Entry): Fault[] {
  const needs = [tool.approval && "A pause for its approval", tool.cache && "Its cache"];
  return needs
    .flatMap((need) => (need ? [need] : []))
    .map((need) => ({
      rule: "missing-actor",
      message: `${need} will throw: tools here inject host values, and the toolbox has no actor to tell callers apart.`,
      fix: 'Give toolbox() { actor: ({ user }) => user.id }, or { actor: "shared" } if all callers are one.',
    }));
}
