import { textOf, tool, toolbox } from "toolhaft";
import { expect, test, vi } from "vitest";

test.each(["wipe", "no_such_tool", ""])(
  "an unreadable call named %j runs nothing and tells the model why",
  async (name) => {
    const execute = vi.fn<() => string>(() => "wiped");
    const box = toolbox([tool({ name: "wipe", description: "Wipe the disk.", execute })]);
    const result = await box.execute({ id: "1", name, arguments: "{}", unreadable: "Send the call as JSON." });
    expect(result).toMatchObject({ status: "error", error: { code: "invalid_arguments" } });
    expect(textOf(result)).toBe("Send the call as JSON.");
    expect(execute).not.toHaveBeenCalled();
  },
);
