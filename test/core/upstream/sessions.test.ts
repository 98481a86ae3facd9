import { describe, expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { silence } from "../../support/http/replies.ts";
import { newKey, newServer, newWorkspace } from "../../support/setup.ts";

async function teamWithBrowser() {
  const pages = new Map();
  const tools = [
    { name: "open", run: ({ page }, { sessionId }) => String(pages.set(sessionId, page).size) },
    { name: "snapshot", run: (_args, { sessionId }) => pages.get(sessionId) ?? "blank" },
  ];
  const team = await newWorkspace();
  return { team, browser: await newServer(team, { kind: "sessions", tools }, { name: "browser" }) };
}

describe.concurrent("an upstream session", () => {
  test("belongs to one caller, and outlasts the sessions of that caller's client", async () => {
    const { team } = await teamWithBrowser();
    const [one, other] = await Promise.all([newKey(team), newKey(team)]);
    const callAnew = async (key, tool, args) => {
      const client = rpcClient(key);
      await client.initialize();
      return (await client.call(`browser__${tool}`, args)).text;
    };

    await callAnew(one, "open", { page: "inbox" });

    expect([await callAnew(one, "snapshot"), await callAnew(other, "snapshot")]).toEqual(["inbox", "blank"]);
  });

  test("that the server forgot is opened again once for all waiting calls, and each is sent again once", async () => {
    const { team, browser } = await teamWithBrowser();
    const client = rpcClient(team);
    await client.initialize();
    await client.call("browser__open", { page: "inbox" });
    browser.restart();
    browser.requests.length = 0;

    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => client.call("browser__snapshot")));

    expect(replies.map(({ text }) => text)).toEqual(Array(5).fill("blank"));
    expect(browser.received("initialize")).toHaveLength(1);
    expect(browser.received("tools/call").length).toBeLessThanOrEqual(10);
  });

  test("that is refused twice ends the call with a tool error, not a 404", async () => {
    const { team, browser } = await teamWithBrowser();
    browser.script["tools/call"] = () => new Response("No such session", { status: 404 });

    const { status, result } = await rpcClient(team).call("browser__snapshot");

    expect([status, result.isError]).toEqual([200, true]);
    expect(browser.received("tools/call")).toHaveLength(2);
  });

  test("that is slow to open counts against the call's own time limit", async () => {
    const { team, browser } = await teamWithBrowser();
    await team.patch("/api/servers/browser", { timeout_ms: 300 });
    browser.script.initialize = silence;

    const { text } = await rpcClient(team).call("browser__snapshot");

    expect(JSON.parse(text)).toEqual({ code: "timeout", error: expect.stringContaining("300 ms") });
  });

  test("is not blamed for a tool's own error that mentions one", async () => {
    const { team, browser } = await teamWithBrowser();
    const error = { code: -32602, message: "The session argument names no recording" };
    browser.script["tools/call"] = ({ id }) => Response.json({ jsonrpc: "2.0", id, error }, { status: 400 });

    expect((await rpcClient(team).call("browser__snapshot")).error).toEqual(error);
    expect(browser.received("tools/call")).toHaveLength(1);
  });

  test("carries calls with the same id side by side without mixing their answers", async () => {
    const team = await newWorkspace();
    await newServer(team, { kind: "sessions", reply: "sse" }, { name: "docs" });
    const texts = Array.from({ length: 12 }, (_, n) => `call ${n}`);

    const replies = await Promise.all(texts.map((text) => rpcClient(team).call("docs__echo", { text })));

    expect(replies.map(({ text }) => text)).toEqual(texts);
  });
});
