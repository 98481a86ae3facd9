import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newUser } from "../../support/make.ts";
import { newVendor } from "../../support/upstream/oauth.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { fill, mainText, openWindow, press, signInByCode, violations } from "./browser.ts";

test("the links in a member's tool errors lead through sign-in to their own accounts", async () => {
  const patchbay = await startPatchbay();
  const vendor = await newVendor(patchbay.admin, {}, { personal: "oauth" });
  atEnd(vendor.stop);
  vendor.script.authorize = () =>
    Response.redirect(vendor.consent(vendor.received("authorize").at(-1).url.href));
  const accepts = ({ headers }) => headers.authorization === "Bearer my-own-token";
  const keyed = await newServer(patchbay.admin, { accepts }, { personal: "token" });
  atEnd(keyed.stop);
  const member = await newUser(patchbay.admin, { grants: [vendor.name, keyed.name] });
  const call = async ({ name }) => (await rpcClient(member).call(`${name}__echo`, { text: "hi" })).text;
  const linkOf = async (server) => /http\S+/.exec(JSON.parse(await call(server)).error)[0];
  const page = await openWindow(patchbay);

  await page.goto(await linkOf(vendor));
  await signInByCode(patchbay, page, member.email);
  expect(await violations(page)).toEqual([]);
  await press(page, "Connect");
  expect(await mainText(page)).toContain(`${vendor.name} is connected`);
  expect(await violations(page)).toEqual([]);

  await page.goto(await linkOf(keyed));
  await fill(page, { token: "mistyped-token" });
  await press(page, "Connect");
  expect(await mainText(page)).toContain("refused the account's token");
  expect(await violations(page)).toEqual([]);
  await fill(page, { token: "my-own-token" });
  await press(page, "Reconnect");

  expect([await call(vendor), await call(keyed)]).toEqual(["hi", "hi"]);
});
