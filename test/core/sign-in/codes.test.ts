import { expect, onTestFinished, test, vi } from "vitest";
import { isSignedIn, signInByCode, visitorOn } from "../../support/clients/visitor.ts";
import { gateway, useMailbox } from "../../support/people.ts";
import { newUser, newWorkspace, unique, useSettings } from "../../support/setup.ts";

async function someone() {
  const [team, mailbox] = await Promise.all([newWorkspace(), useMailbox()]);
  const { email } = await newUser(team);
  const browser = visitorOn(gateway);
  const ask = (address = email) => browser.post("/sign-in/email", { email: address });
  const enter = (code: string, address = email) =>
    browser.post("/sign-in/code?next=/health", { email: address, code });
  const newCode = () => ask().then(() => mailbox.nextCode(email));
  return { team, mailbox, email, browser, ask, enter, newCode };
}

test("a code signs in once, however the address is spelt and however many try it together", async () => {
  const { email, browser, enter, newCode } = await someone();
  const code = await newCode();

  const answers = await Promise.all([1, 2, 3].map(() => enter(code, ` ${email.toUpperCase()} `)));

  expect(answers.map(({ status }) => status).sort()).toEqual([200, 400, 400]);
  expect(await isSignedIn(browser)).toBe(true);
});

test("a code lasts ten minutes", async () => {
  const { enter, newCode } = await someone();
  const code = await newCode();
  vi.setSystemTime(Date.now() + 10 * 60_000);
  onTestFinished(() => vi.useRealTimers());

  expect((await enter(code)).text).toContain("wrong or has expired");
});

test("known and unknown addresses get the same answers, and only the known one gets mail", async () => {
  const { email, mailbox, ask, enter } = await someone();
  const stranger = `${unique("user")}@example.com`;
  async function answersFor(address: string) {
    const pages = [await ask(address)];
    for (let tries = 0; tries < 6; tries++) pages.push(await enter("wrong", address));
    return pages.map(({ status, text }) => [status, text.replaceAll(address, "")]);
  }

  const known = await answersFor(email);

  expect(await answersFor(stranger)).toEqual(known);
  expect(known.map(([status]) => status)).toEqual([200, 400, 400, 400, 400, 400, 429]);
  await mailbox.nextCode(email);
  expect(mailbox.mailTo(stranger)).toEqual([]);
});

test("the answer does not wait for the mail", async () => {
  const { email, ask } = await someone();
  const delivery = Promise.withResolvers<Response>();
  const slow = await useMailbox(() => delivery.promise);

  expect((await ask()).status).toBe(200);

  await slow.nextCode(email);
  delivery.resolve(Response.json({}));
});

test("exactly five of many simultaneous guesses are checked, and then not even the right code is", async () => {
  const { enter, newCode } = await someone();
  const code = await newCode();

  const answers = await Promise.all(Array.from({ length: 12 }, () => enter("wrong")));

  expect(answers.filter(({ status }) => status === 400)).toHaveLength(5);
  expect((await enter(code)).status).toBe(429);
});

test("an address gets three codes in ten minutes, and a later one does not spoil the first", async () => {
  const { email, mailbox, ask, enter } = await someone();

  await Promise.all([1, 2, 3, 4, 5].map(() => ask()));
  const [first, , third] = await Promise.all([1, 2, 3].map(() => mailbox.nextCode(email)));

  expect((await enter(first)).status).toBe(200);
  expect((await enter(third)).status).toBe(400);
  expect(mailbox.mailTo(email)).toHaveLength(3);
});

test("sign-ins and wrong codes are in the workspace's log", async () => {
  const { team, email, mailbox, browser, enter } = await someone();
  await enter("wrong");
  await signInByCode(browser, email, mailbox.nextCode);

  await expect.poll(async () => (await team.get("/api/admin/audit")).text).toMatch(/login_failed/);
  expect((await team.get("/api/admin/audit")).text).toMatch(/login_success/);
});

test("OIDC_ONLY turns codes off, even one that is already out", async () => {
  const { browser, ask, enter, newCode } = await someone();
  const code = await newCode();
  useSettings({ OIDC_ONLY: "true" });

  expect((await browser.get("/sign-in")).text).not.toContain("Email address");
  expect(await ask()).toMatchObject({ status: 403, text: expect.stringContaining("turned off") });
  expect((await enter(code)).status).toBe(403);
});

test("the page points to the terminal exactly when the code is printed there", async () => {
  const { ask } = await someone();
  expect((await ask()).text).not.toContain("printed in its terminal");

  useSettings({ MAIL_FROM: "" });
  expect((await ask("nobody@example.com")).text).toContain("printed in its terminal");
});
