import { describe, expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { silence } from "../../support/http/replies.ts";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls } from "../../support/setup.ts";
import { newShop, SECRET } from "./shop.ts";

describe("a call to a REST API", () => {
  test("keeps arguments as data in the path, the query and headers", async () => {
    const { team, call, calls } = await newShop();
    const args = { q: "a&b=c#d é", tag: ["x", "y"], ids_: [1, "2,3"], where: { size: { min: 2 } } };

    await call("items_list", { shelf: "a/b?c#%2e", header_shelf: "top", ...args });

    const [{ url, headers }] = calls();
    expect(url.pathname).toBe("/v1/shelves/a%2Fb%3Fc%23%252e/items");
    expect(url.search).toBe(
      "?q=a%26b%3Dc%23d%20%C3%A9&tag=x&tag=y&ids%5B%5D=1,2%2C3&where%5Bsize%5D%5Bmin%5D=2",
    );
    expect(headers).toMatchObject({ shelf: "top", authorization: `Bearer ${SECRET}` });
    expect(await auditedCalls(team, { server: "shop" })).toMatchObject([
      { tool_name: "items_list", outcome: "success" },
    ]);
  });

  test("is refused, by the argument's name, if it would become another request", async () => {
    const { call, calls } = await newShop();

    for (const [name, value] of [
      ...["..", "", "a/../b", [".."], null].map((shelf) => ["shelf", shelf]),
      ["header_shelf", "a\r\nX-Other: b"],
      ["extra", { q: "not what a rule saw" }],
      ["extra", { _method: "DELETE" }],
      ["Authorization", "Bearer mine"],
      ["qq", "misspelt"],
    ] as [string, unknown][]) {
      const { text } = await call("items_list", { shelf: "a", [name]: value });
      expect(Object.keys(JSON.parse(text).fields)).toEqual([name]);
    }
    expect(calls()).toEqual([]);
  });

  test("cannot replace the credential", async () => {
    const inHeader = await newShop({ credential: [{ name: "X-Key", value: SECRET }, "header"] });
    const inQuery = await newShop({ credential: [{ name: "key", value: SECRET }, "query"] });

    for (const { call } of [inHeader, inQuery])
      await call("items_list", { shelf: "a", key: "mine", "X-Key": "mine" });

    expect(inHeader.calls()[0].headers["x-key"]).toBe(SECRET);
    expect(inQuery.calls()[0].url.searchParams.getAll("key")).toEqual([SECRET]);
  });

  test("sends a body in the operation's media type, and large numbers intact", async () => {
    const { call, calls } = await newShop({ answer: () => new Response('{"id":9007199254740993}') });

    const { text } = await call("add", { shelf: "a", body: { price: JSON.rawJSON("9007199254740995") } });
    await call("order", { body: { note: "a&b", ids: [1, 2], to: { city: "Ely" } } });
    await call("upload", { body: { note: "hi" } });

    const [json, form, multipart] = calls();
    expect(text).toBe('{"id":9007199254740993}');
    expect(json).toMatchObject({ method: "POST", body: '{"price":9007199254740995}' });
    expect(form.body).toBe("note=a%26b&ids=1&ids=2&to%5Bcity%5D=Ely");
    expect((await new Response(multipart.body, { headers: multipart.headers }).formData()).get("note")).toBe(
      "hi",
    );
  });

  test("that fails gives the status and the API's words, with the credential masked", async () => {
    const headers = { "retry-after": "7", link: `<?key=${SECRET}>` };
    const { team, call } = await newShop({
      answer: () => new Response(`Slow, ${SECRET}`, { status: 429, headers }),
    });

    const { result } = await call("order");

    expect(result.isError).toBe(true);
    expect(result.content.map(({ text }) => text)).toEqual([
      "HTTP 429\nlink: <?key=[redacted]>\nretry-after: 7",
      "Slow, [redacted]",
    ]);
    expect(await auditedCalls(team, { server: "shop" })).toMatchObject([{ outcome: "error" }]);
  });

  test("reports a redirect to another origin, and does not follow it", async () => {
    const other = await serve(() => new Response("other"));
    const { call } = await newShop({ answer: () => Response.redirect(other.url, 307) });

    expect((await call("order")).text).toContain(`HTTP 307\nlocation: ${other.url}`);
    expect(other.requests).toEqual([]);
  });

  test("gives an image as an image", async () => {
    const png = new Uint8Array([137, 80, 78, 71]);
    const { call } = await newShop({
      answer: () => new Response(png, { headers: { "content-type": "image/png" } }),
    });

    expect((await call("order")).result.content).toEqual([
      { type: "image", mimeType: "image/png", data: "iVBORw==" },
    ]);
  });

  test.for([
    ["upstream_unauthorized", () => new Response(null, { status: 401 })],
    ["outcome_unknown", () => Response.error()],
    ["timeout", silence],
  ] as const)("fails with %s, and is not sent again", async ([code, answer]) => {
    const { call, calls } = await newShop({
      answer,
      fields: { timeout_ms: code === "timeout" ? 1500 : 20_000 },
    });

    expect(JSON.parse((await call("order")).text).code).toBe(code);
    expect(calls()).toHaveLength(1);
  });

  test("is bound by rules", async () => {
    const { team, call, calls } = await newShop();
    await ok(
      team.post("/api/rules", {
        name: "no-top",
        effect: "deny",
        tools: ["shop"],
        when: 'args.shelf == "top"',
      }),
    );

    expect((await call("items_list", { shelf: "top" })).result.isError).toBe(true);
    expect(calls()).toEqual([]);
  });
});
