// A toolbox's rules, quotas and audit sinks hold for its own tools and for every call below them.
import { allValues, type Values } from "../context/injection.js";
import { providedFor } from "./find-tool.js";
import type { Call } from "./frame.js";
import type { Guards } from "./rules.js";
import { parentsOf, union } from "./lineage.js";

export function joinGuards(outer: Guards | undefined, inner: Guards | undefined): Guards | undefined {
  if (!outer || !inner) return outer ?? inner;
  return {
    policy: union(outer.policy, inner.policy),
    quotas: union(outer.quotas, inner.quotas),
    audit: union(outer.audit, inner.audit),
  };
}

/** The outermost call that a guard holds for. An agent's tools get only the context that they declare, and it needs all. */
export function ownerOf<Kind extends keyof Guards>(call: Call, kind: Kind, guard: Guards[Kind][number]): Call {
  const isOwner = ({ entry }: Call): boolean => entry.guards?.[kind].includes(guard as never) === true;
  // A script passes its whole context on, and lacks the values that are bound around the tools that it encloses.
  const above = parentsOf(call).flatMap(({ frame }) => (frame.tool.onlyNests ? [] : frame));
  // In one toolbox, the call itself also sees the values that are bound around its own tool.
  const outermost = above.findLast(isOwner) ?? call;
  return outermost.catalog === call.catalog && isOwner(call) ? call : outermost;
}

/** Every host value of a call, as middleware gets them. */
export function contextOf({ catalog, entry, context }: Call): Values {
  return allValues(providedFor(catalog, entry), context);
}
