import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newKey } from "../../support/make.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { adminWindow, confirm, errorOf, field, fill, inspect, mainText, press, row } from "./browser.ts";
import { addServer } from "./team.ts";

const SLOW = { timeout: 180_000 };

let patchbay: Patchbay;
let page: Page;
let call: (tool: string, args?: object) => Promise<string>;

beforeAll(async () => {
  patchbay = await startPatchbay();
  await addServer(patchbay, { name: "tracker" });
  const client = rpcClient(await newKey(patchbay.admin, { name: "Script", grants: ["tracker"] }));
  call = async (tool, args) => (await client.call(`tracker__${tool}`, args)).text;
  page = await adminWindow(patchbay);
});

test("a rule that is made in the console holds a call, which is approved at its link", SLOW, async () => {
  await page.goto("/rules/_new");
  await fill(page, {
    Name: "big-ids",
    Tools: "tracker@create_issue\ntracker@close_issue",
    Condition: "args.id >",
  });
  await field(page, "Effect").selectOption("ask");
  await press(page, "Save rule");
  expect(await errorOf(page, "Condition")).toContain("Unexpected token");
  await fill(page, { Condition: "args.id > 100" });
  await press(page, "Save rule");
  expect(await row(page, "big-ids").innerText()).toContain("Ask an admin");
  for (const path of ["/rules", "/rules/big-ids"]) await inspect(page, path, "policy");

  const args = { id: JSON.rawJSON("9007199254740993"), title: "<b>bold</b>" };
  const { approval_url } = JSON.parse(await call("create_issue", args));
  await inspect(page, new URL(approval_url).pathname, "policy");
  expect(await mainText(page)).toContain('"id": 9007199254740993,\n  "title": "<b>bold</b>"');
  await field(page, "approve").check();
  await press(page, "Send decision");

  expect(await call("create_issue", args)).toMatch(/^create_issue/);
});

test("a limit that is made in the console shows its use, is explained, and is deleted", SLOW, async () => {
  await page.goto("/limits/_new");
  await fill(page, { Name: "gentle", Tools: "tracker@get_issue", "Most calls": "1" });
  await field(page, "key").check();
  await field(page, "Window").selectOption("hour");
  await press(page, "Save limit");
  await call("get_issue");
  for (const path of ["/limits", "/limits/gentle"]) await inspect(page, path, "policy");
  expect(await row(page, "Script").innerText()).toContain("1 of 1");

  await inspect(page, "/explain", "policy");
  await field(page, "Caller").selectOption({ index: 1 });
  await fill(page, { Tool: "tracker__get_issue", Arguments: "{" });
  await press(page.getByRole("main"), "Explain");
  expect(await errorOf(page, "Arguments")).toContain("not JSON");
  await fill(page, { Arguments: "" });
  await press(page.getByRole("main"), "Explain");
  expect(await page.getByRole("status").innerText()).toContain(
    '"gentle" (1 call per hour for Script) is used up',
  );

  await page.goto("/limits/gentle");
  await confirm(page, "Delete");
  expect(await call("get_issue")).toMatch(/^get_issue/);
});
