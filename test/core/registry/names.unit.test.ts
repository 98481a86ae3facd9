import * as fc from "fast-check";
import { expect, test } from "vitest";
import { publishedName } from "../../../core/registry/names.ts";
import { holds, textOf } from "../../support/property.ts";

const server = textOf(["a", "-b", "billing-cost"], 0, 5).map((rest) => `abc${rest}`);
const tool = fc.oneof(
  textOf(["a", "_", "__", ".", "/", "-", "😀", "get_the_longer_name"], 1, 6),
  fc.string({ unit: "binary", minLength: 1 }),
);

test("a name that needs no change is the server's and the tool's", () => {
  expect(publishedName("github", "create_issue")).toBe("github__create_issue");
});

test("every name is short and plain enough for any client, and starts like its server's", async () => {
  await holds(
    fc.property(server, tool, (serverName, toolName) => {
      const name = publishedName(serverName, toolName);
      expect(name).toMatch(/^[A-Za-z0-9_-]{1,48}$/);
      expect(name.startsWith(serverName.slice(0, 12))).toBe(true);
    }),
  );
});

test("different tools get different names, with no need to know of each other", async () => {
  const tools = fc.uniqueArray(fc.tuple(server, tool), { selector: JSON.stringify, minLength: 40 });
  await holds(
    fc.property(tools, (pairs) => new Set(pairs.map((pair) => publishedName(...pair))).size === pairs.length),
    100,
  );
});

test("a name that is taken is not given again", async () => {
  await holds(
    fc.property(server, tool, (serverName, toolName) => {
      const taken = new Set();
      for (let round = 0; round < 3; round++) taken.add(publishedName(serverName, toolName, taken));
      return taken.size === 3;
    }),
  );
});
