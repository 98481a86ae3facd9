import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mergeInstructions } from "../../../core/gateway/instructions.ts";

test("merged instructions fit the limit, are whole if they can be, and leave none of twenty servers out", async () => {
  const lengths = fc.array(fc.oneof(fc.nat(150), fc.nat(5000)), { maxLength: 60, size: "max" });
  await fc.assert(
    fc.property(lengths, (sizes) => {
      const sections = sizes.map((size, index) => `<${index}>${"x".repeat(size)}`);
      const merged = mergeInstructions(sections);
      const whole = sections.join("\n\n");

      expect(merged.length).toBeLessThanOrEqual(2048);
      if (whole.length <= 2048) expect(merged).toBe(whole);
      if (sections.length <= 20) for (const index of sections.keys()) expect(merged).toContain(`<${index}>`);
    }),
    { seed: 1, numRuns: 500 },
  );
});
