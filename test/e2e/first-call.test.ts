import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { auditedCalls, newKey } from "../support/make.ts";
import { claudeCode } from "./support/claude-code.ts";
import { patchbayServe } from "./support/command.ts";
import { startEverything } from "./support/everything.ts";

test("a newcomer grants two tools, calls one from Claude Code, is refused a third, and finds both audited", async () => {
  const [{ admin, connectLine }, url] = await Promise.all([patchbayServe(), startEverything()]);
  await ok(admin.post("/api/servers", { name: "everything", url }));
  const key = await newKey(admin, { grants: ["everything@echo+get-sum"] });
  const claude = await claudeCode();
  await claude.type(connectLine.replace(admin.key, key.key));

  const { tools, results } = await claude.converse([
    { name: "mcp__patchbay__everything__get-sum", input: { a: 19, b: 23 } },
  ]);
  // Claude Code does not send a call to a tool that it was not offered, so the third is made by hand.
  const refused = await rpcClient(key).call("everything__get-env");

  expect(tools.filter((name) => name.startsWith("mcp__"))).toEqual([
    "mcp__patchbay__everything__echo",
    "mcp__patchbay__everything__get-sum",
  ]);
  expect(results).toMatchObject([{ content: [{ text: "The sum of 19 and 23 is 42." }] }]);
  expect(refused.error.code).toBe(-32602);
  expect(await auditedCalls(admin, { server: "everything" }, 2)).toMatchObject([
    { tool_name: "get-env", outcome: "denied" },
    { tool_name: "get-sum", outcome: "success", arguments_json: '{"a":19,"b":23}' },
  ]);
});

test("the line that the server prints connects Claude Code as it stands", async () => {
  const { connectLine } = await patchbayServe();
  const claude = await claudeCode();
  await claude.type(connectLine);
  expect(await claude.type("claude mcp list")).toMatch(/patchbay: .* Connected/);
});
