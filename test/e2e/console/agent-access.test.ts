import { expect, test } from "vitest";
import { lendOut, withAgents } from "../../support/fleet.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { adminWindow, fill, mainText, press } from "./browser.ts";

test("an owner makes an agent, shares it and gets its connection config", { timeout: 120_000 }, async () => {
  const patchbay = await startPatchbay({ settings: { MCP_INLINE_AUTH_ENABLED: "true" } });
  atEnd((await withAgents(patchbay.admin, ["other"])).stop);
  const page = await adminWindow(patchbay);
  await page.goto("/agents/_new");
  await fill(page, { Name: "writer" });
  await press(page, "Create agent");
  await lendOut(patchbay.admin, "writer");
  await press(page, "Sharing");
  await fill(page, { "Email address": "colleague@example.com" });
  await press(page, "Share");
  expect(await mainText(page)).toContain("colleague@example.com");

  await press(page, "Connector");
  await press(page, "Expose");
  await press(page, "Generate & copy");
  expect(await mainText(page)).toMatch(/chat_with_writer.*Bearer patchbay_connector_.*\/keyless\/mcp/s);
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/connector.png`, fullPage: true });
  for (const tab of ["permissions", "connector", "settings"]) {
    await page.goto(`/agents/writer/${tab}`);
    await press(page, "Save");
    expect(await mainText(page)).toContain(`Saved the ${tab}.`);
  }
  for (const path of ["/agents", "/agents/_deleted", "/settings"])
    expect((await page.goto(path)).status()).toBe(200);
});
