import { expect, test } from "vitest";
import { LONG } from "../../support/long.js";
import { needsCall, scoreReplies, textReplies, throughText } from "../../support/real-replies.js";

test("most of what real models wrote in text runs rightly, and little is missed in silence", async () => {
  const sample = textReplies.filter(needsCall).filter((_reply, index) => LONG || index % 5 === 0);
  const { right, wrong, missed } = await scoreReplies(sample, throughText(true));
  expect(right).toBeGreaterThanOrEqual(78);
  expect(wrong).toBeLessThanOrEqual(8);
  expect(missed).toBeLessThanOrEqual(5);
}, 120_000);
