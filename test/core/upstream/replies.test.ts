import { describe, expect, test, vi } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { chunked, endless, html, silence } from "../../support/http/replies.ts";
import { auditedCalls, newServer, newWorkspace } from "../../support/setup.ts";
import { resultText } from "../../support/upstream/start.ts";

const [SSE, JSON_TYPE] = ["text/event-stream", "application/json"];
const saying = (message, text = "né") => resultText(message, { content: [{ type: "text", text }] });
const opening = (message) => saying(message, "").replace(/".{3}}$/, "");

async function callAnsweredBy(answer, fields = {}) {
  const team = await newWorkspace();
  const docs = await newServer(
    team,
    { kind: "modern", script: { "tools/call": answer } },
    { name: "docs", ...fields },
  );
  return { team, docs, reply: await rpcClient(team).call("docs__echo") };
}

describe.concurrent("an answer is found", () => {
  const note = '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}}';
  const cutInsideLetter = (text) => {
    const bytes = new TextEncoder().encode(text);
    const at = bytes.indexOf(0xc3) + 1;
    return [bytes.slice(0, at), bytes.slice(at)];
  };

  test.each([
    ["with CRLF cut between chunks", (m) => ["event: message\r", `\ndata: ${saying(m)}\r`, "\n\r", "\n"]],
    [
      "after an empty event and comments",
      (m) => ["id: 1\ndata:\n\n", ": ping\n\n", `data: ${saying(m)}\n\n`],
    ],
    ["over two data lines", (m) => [`data: ${saying(m).replace(",", ",\ndata: ")}\n\n`]],
    ["after a byte order mark", (m) => [`\ufeffdata:${saying(m)}\n\n`]],
    ["cut inside a letter", (m) => cutInsideLetter(`data: ${saying(m)}\n\n`)],
    ["after a notification", (m) => [`data: ${note}\n\n`, `data: ${saying(m)}\n\n`]],
    ["after another request's", (m) => [`data: ${saying({ id: "other" }, "no")}\n\ndata: ${saying(m)}\n\n`]],
    ["after an event of another type", (m) => [`event: ping\ndata: tick\n\ndata: ${saying(m)}\n\n`]],
  ])("%s, in a stream that is left open and then let go", async (_how, chunks) => {
    const { docs, reply } = await callAnsweredBy((message) => chunked(SSE, chunks(message), "stay-open"));

    expect(reply.text).toBe("né");
    await vi.waitUntil(() => docs.received("tools/call")[0].signal.aborted, 10_000);
  });
});

describe.concurrent("a call is sent once, and fails with the server's name and the cause, on", () => {
  test.each([
    ["a dropped connection", () => Response.error(), "outcome_unknown", "unknown"],
    ["a body cut midway", (m) => chunked(JSON_TYPE, [opening(m), " "], "drop"), "outcome_unknown", "unknown"],
    ["a stream that ends unanswered", () => chunked(SSE, [": bye\n\n"]), "outcome_unknown", "unknown"],
    ["a web page", () => html(200, "Welcome"), "upstream_invalid", "error"],
    ["an empty body", () => new Response(null, { status: 202 }), "upstream_invalid", "error"],
    ["JSON that is not JSON-RPC", () => Response.json({ ok: true }), "upstream_invalid", "error"],
    [
      "an answer to another request",
      () => new Response(saying({ id: "other" })),
      "upstream_invalid",
      "error",
    ],
    ["a 500", () => new Response("Oops", { status: 500 }), "upstream_rejected", "error"],
    ["a 401", () => new Response("", { status: 401 }), "upstream_unauthorized", "error"],
    ["a firewall's page", () => html(403, "Blocked"), "upstream_blocked", "error"],
    ["endless nonsense", () => endless(JSON_TYPE, '"'), "too_large", "error"],
    ["an endless result", (m) => endless(JSON_TYPE, opening(m)), "too_large", "error"],
    ["silence", silence, "timeout", "timeout"],
    ["silence in an open stream", () => chunked(SSE, [": wait\n\n"], "stay-open"), "timeout", "timeout"],
  ])("%s", async (_what, answer, code, outcome) => {
    const { team, docs, reply } = await callAnsweredBy(
      answer,
      code === "timeout" ? { timeout_ms: 1000 } : {},
    );

    expect([reply.status, reply.result.isError]).toEqual([200, true]);
    expect(JSON.parse(reply.text)).toEqual({ code, error: expect.stringContaining('"docs"') });
    expect(docs.received("tools/call")).toHaveLength(1);
    expect(await auditedCalls(team)).toMatchObject([{ outcome }]);
  });
});

test("a redirect within the origin is followed, as servers that want a trailing slash need", async () => {
  const addSlash = (_message, { url }) =>
    url.pathname === "/mcp" ? Response.redirect(`${url}/`, 307) : undefined;

  const { docs, reply } = await callAnsweredBy(addSlash);

  expect(reply.result.isError).toBeUndefined();
  expect(docs.requests.at(-1).url.pathname).toBe("/mcp/");
});
