/** One call as a model made it. */
export type ToolCall = {
  id: string;
  name: string;
  /** The model's own text where the provider gives it, else the object. */
  arguments: string | object;
  /** The reply that held this call was cut off, so it must not run. */
  truncated?: boolean;
  /** The call could not be read, so it ends as `invalid_arguments` whatever its name. The model is told this text. */
  unreadable?: string;
};

/** A piece of a message. `data` is base64. */
export type ContentPart =
  { type: "text"; text: string } | { type: "image" | "audio" | "file"; mediaType: string; data: string };

/** What a tool does to the world, which decides whether it may be retried, cached or repeated. */
export type Effect = "read" | "idempotent" | "write";
