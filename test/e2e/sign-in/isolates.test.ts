import { expect, test } from "vitest";
import { actorOn, ok } from "../../support/clients/actor.ts";
import { oauthClient } from "../../support/clients/oauth.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { isSignedIn, signInByCode, visitorOn } from "../../support/clients/visitor.ts";
import { startMailbox } from "../../support/mailbox.ts";
import { newUser } from "../../support/make.ts";
import { atEnd } from "../support/cleanup.ts";
import { gatewayAt, STORAGES, startPatchbay } from "../support/patchbay.ts";

test.for(STORAGES)(
  "whatever ends a token or a session ends it in both isolates at once (%s)",
  async (storage) => {
    const mailbox = await startMailbox();
    atEnd(mailbox.stop);
    const patchbay = await startPatchbay({ isolates: 2, storage, settings: mailbox.settings });
    const person = await newUser(patchbay.admin);
    const gateways = patchbay.each(person).map(({ gateway }) => gatewayAt(gateway.url));
    const browser = visitorOn(gateways[0]);
    await signInByCode(browser, person.email, mailbox.nextCode);
    const cookie = `patchbay_session=${browser.cookies.get("patchbay_session")}`;
    const signedIn = () => Promise.all(gateways.map((gateway) => isSignedIn(visitorOn(gateway, { cookie }))));
    const statuses = (token) =>
      Promise.all(patchbay.each(token).map(async (actor) => (await rpcClient(actor).request("ping")).status));
    // Its requests alternate between the isolates, so these two refreshes race across them.
    const client = await oauthClient(patchbay);
    const { refreshToken } = await client.connect(browser);
    const windows = await Promise.all([1, 2].map(() => client.refresh(refreshToken)));
    const [revoked, sibling] = windows.map(({ body }) => actorOn(patchbay, body.access_token));
    const laptop = await client.connect(browser);
    for (const token of [revoked, sibling, laptop]) expect(await statuses(token)).toEqual([200, 200]);

    await client.revoke(refreshToken);
    for (const token of [revoked, sibling]) expect(await statuses(token)).toEqual([401, 401]);
    expect([await statuses(laptop), await signedIn()]).toEqual([
      [200, 200],
      [true, true],
    ]);

    await ok(patchbay.admin.delete(`/api/users/${person.id}`));
    for (const token of [laptop, person]) expect(await statuses(token)).toEqual([401, 401]);
    expect(await signedIn()).toEqual([false, false]);
    expect((await client.refresh(laptop.refreshToken)).body.error).toBe("invalid_grant");
  },
);
