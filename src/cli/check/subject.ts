import type { Inventory } from "../../core.js";
import type { Finding } from "./finding.js";

/** What there is to review, and what was found on the way to it. A module that threw has no inventory. */
export type Subject = { inventory: Inventory | undefined; findings: Finding[] };
