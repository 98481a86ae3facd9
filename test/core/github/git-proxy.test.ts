import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { issueTicket } from "../../../core/github/git-proxy.ts";
import { gatewayFetch } from "../../support/clients/rest.ts";
import { serve } from "../../support/http/serve.ts";

const line = (text: string) => `${(text.length + 4).toString(16).padStart(4, "0")}${text}`;
const update = (ref: string) => `${"a".repeat(40)} ${"b".repeat(40)} ${ref}`;
const OWN = line(`${update("refs/heads/fix")}\0report-status`);

test("a ticket fetches from one repository, and pushes to its one branch at most", async () => {
  const host = await serve(() => new Response("<script>", { headers: { "content-type": "text/html" } }));
  const ticketFor = (branch: string | null) =>
    issueTicket(env, { url: new URL("/acme/shop.git", host.url).href, token: "the-token", branch });
  const [reading, writing] = [await ticketFor(null), await ticketFor("fix")];
  async function send(ticket: string, path: string, body?: string, more = {}) {
    const headers = { authorization: `Basic ${btoa(`x-access-token:${ticket}`)}`, ...more };
    const response = await gatewayFetch(`/runner/github/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body,
    });
    await response.bytes();
    return response.ok ? response.headers.get("content-type") : response.status;
  }

  expect(await send(`${reading}x`, "info/refs?service=git-upload-pack")).toBe(401);
  expect(await send(reading, "info/refs?service=git-receive-pack")).toBe(403);
  expect(await send(reading, "git-receive-pack", `${OWN}0000`)).toBe(403);
  expect(await send(writing, "hooks", "0000")).toBe(403);
  for (const commands of [
    line(`${update("refs/heads/main")}\0`),
    OWN + line(update("refs/heads/main")),
    `0000${OWN}`,
  ])
    expect(await send(writing, "git-receive-pack", `${commands}0000`)).toBe(403);
  expect(await send(writing, "git-receive-pack", `${OWN}0000`, { "content-encoding": "br" })).toBe(403);
  expect(await send(writing, "git-receive-pack", `${OWN}0000`.padEnd(25 * 1024 * 1024 + 1))).toBe(413);
  expect(host.requests).toEqual([]);

  expect(await send(reading, "info/refs?service=git-upload-pack")).toBe(
    "application/x-git-upload-pack-advertisement",
  );
  expect(await send(writing, "git-receive-pack", `${OWN}0000PACK`)).toBe(
    "application/x-git-receive-pack-result",
  );
  expect(host.requests.at(-1)).toMatchObject({
    url: { pathname: "/acme/shop.git/git-receive-pack" },
    headers: { authorization: `Basic ${btoa("x-access-token:the-token")}` },
  });
});
