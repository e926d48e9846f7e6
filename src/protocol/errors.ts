import type { ErrorCode, Issue } from "./result.js";

// A brand from the global registry lets `instanceof` hold between two installed copies of the package.
const KIND = Symbol.for("toolhaft.error");

function recogniseEverywhere(type: abstract new (...parameters: never[]) => Error, name: string): void {
  Object.defineProperties(type.prototype, { [KIND]: { value: name }, name: { value: name, writable: true } });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: typeof type, value: unknown): boolean {
      if (this !== type) return Object.prototype.isPrototypeOf.call(this.prototype, value as object);
      return (value as { [KIND]?: string } | null | undefined)?.[KIND] === name;
    },
  });
}

/** Throw this from a tool to tell the model what went wrong. From a write, it also says that nothing was changed. */
export class ToolError extends Error {
  /** The model's id for the call that threw. Toolhaft sets it. */
  callId?: string;

  static {
    recogniseEverywhere(this, "ToolError");
  }
}

/** A `ToolError` from a service that makes no promise about what it changed before it failed. */
export class PartialFailure extends ToolError {}

/**
 * What `invoke` and a nested call throw when the failure is not the tool's own error, such as a timeout or a denial.
 */
export class CallError extends Error {
  readonly code: ErrorCode;
  readonly issues: Issue[] | undefined;
  readonly callId: string | undefined;

  constructor(code: ErrorCode, message: string, details: { issues?: Issue[]; callId?: string; cause?: unknown } = {}) {
    super(message, details);
    this.code = code;
    this.issues = details.issues;
    this.callId = details.callId;
  }

  static {
    recogniseEverywhere(this, "CallError");
  }
}

/** A mistake in your application, such as a bad definition or a missing context value. The message gives the fix. */
export class SetupError extends Error {
  static {
    recogniseEverywhere(this, "SetupError");
  }
}
