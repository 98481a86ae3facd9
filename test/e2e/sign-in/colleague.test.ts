import { expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { CLIENT_INFO, GENERATIONS } from "../../support/clients/rpc.ts";
import { auditedCalls } from "../../support/make.ts";
import { newVendor } from "../../support/upstream/oauth.ts";
import { mainText, openWindow, press, signInByCode, violations } from "../console/browser.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { challengedClient } from "./sdk-client.ts";

const email = "colleague@example.com";

test.for(GENERATIONS)(
  "an invited colleague signs in from a %s client and uses their own account, until they are removed",
  async (generation) => {
    const patchbay = await startPatchbay();
    const { admin } = patchbay;
    const vendor = await newVendor(admin, {}, { personal: "oauth" });
    atEnd(vendor.stop);
    vendor.script.authorize = () =>
      Response.redirect(vendor.consent(vendor.received("authorize")[0].url.href, "own"));
    const colleague = await ok(admin.post("/api/invitations", { email, grants: [vendor.name] }));
    await expect.poll(() => patchbay.logs.join("\n")).toContain(`${patchbay.url}/mcp`);

    const desk = await challengedClient(`${patchbay.url}/mcp`, generation);
    const page = await openWindow(patchbay);
    await page.goto(desk.link);
    expect(await mainText(page)).toContain("Your client wants to use Patchbay");
    expect(await violations(page)).toEqual([]);
    await signInByCode(patchbay, page, email);
    expect(await mainText(page)).toContain("Connect Desk Client?");
    expect(await violations(page)).toEqual([]);
    await page.getByRole("button", { name: "Approve" }).click();
    const client = await desk.finish();

    await page.waitForURL(/\/callback/);
    await page.goto(`/connect/default/${vendor.name}`);
    await press(page, "Connect");
    const echo = () => client.callTool({ name: `${vendor.name}__echo`, arguments: { text: "hi" } });
    expect((await echo()).content).toMatchObject([{ text: "hi" }]);
    expect(await auditedCalls(admin, { server: vendor.name })).toMatchObject([
      { user_name: email, key_name: "Desk Client", client: expect.stringContaining(CLIENT_INFO.name) },
    ]);

    desk.kept.tokens.access_token = "patchbay_access_forgotten";
    expect((await echo()).content).toMatchObject([{ text: "hi" }]);

    await ok(admin.delete(`/api/users/${colleague.id}`));
    await expect(echo()).rejects.toThrow();
    expect(vendor.calls()).toHaveLength(2);
    await page.goto(desk.link);
    expect(await mainText(page)).toContain("Email address");
  },
);
