export type RunStatus = "done" | "paused" | "max_steps" | "truncated" | "refused" | "aborted" | "failed";
