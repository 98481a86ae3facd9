import { describe, expect, test } from "vitest";
import { GENERATIONS, rpcClient } from "../../../support/clients/rpc.ts";
import { sdkClient } from "../../../support/clients/sdk.ts";
import { auditedCalls, newKey, newServer, newWorkspace } from "../../../support/setup.ts";
import { library } from "../../../support/upstream/library.ts";
import { resultReply } from "../../../support/upstream/start.ts";

const LARGE = 600_000;

const read = (client, uri) => client.request("resources/read", { uri });
const textAt = async (client, uri) => {
  const { result, raw } = await read(client, uri);
  return result?.contents[0].text ?? raw;
};
const listed = async (client) =>
  (await client.request("resources/list")).result.resources.map(({ uri }) => uri);
const templates = async (client) =>
  (await client.request("resources/templates/list")).result.resourceTemplates.map((one) => one.uriTemplate);

const widgetTool = (name, resourceUri, fields = {}) => ({ name, _meta: { ui: { resourceUri } }, ...fields });
const linkTool = {
  name: "link",
  run: ({ uri }) => ({ content: [{ type: "resource_link", name: "it", uri }] }),
};
const linkFrom = async (client, server, uri) =>
  (await client.call(`${server.name}__link`, { uri })).result.content[0].uri;

describe.each(GENERATIONS)("a %s client", (generation) => {
  test.each(["sessions", "modern"])(
    "lists, reads and completes the resources of a %s server",
    async (kind) => {
      const team = await newWorkspace();
      const docs = await newServer(
        team,
        library("docs", { kind, resources: ["doc://a"], templates: ["page://{id}"] }),
      );
      await newServer(team, library("other", { resources: ["other://a"] }));
      const key = await newKey(team, { grants: [docs.name] });

      for (const path of ["/mcp", `/mcp/${team.name}`, `/mcp-proxy/${docs.name}`]) {
        const client = await sdkClient(key, { generation, path });
        expect((await client.listResources()).resources).toEqual([{ uri: "doc://a", name: "docs" }]);
        expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
          { uriTemplate: "page://{id}" },
        ]);
        for (const uri of ["doc://a", "page://7"])
          expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: `docs ${uri}` }]);
        const ref = { type: "ref/resource", uri: "page://{id}" };
        const { completion } = await client.complete({ ref, argument: { name: "id", value: "7" } });
        expect(completion.values).toEqual(["docs page://{id} 7"]);
      }
      expect(docs.received("resources/list")).toHaveLength(1);
    },
  );

  test("learns that a resource is missing by its own generation's code", async () => {
    const team = await newWorkspace();
    await newServer(team, library("docs", { templates: ["page://{id}"] }));
    await newServer(team, library("other"));
    const client = rpcClient(team, { generation });
    const code = generation === "2026-07-28" ? -32602 : -32002;

    expect((await read(client, "page://missing")).error).toMatchObject({ code, message: "No such page" });
    expect((await read(client, "nobody://x")).error).toMatchObject({ code, data: { uri: "nobody://x" } });
    expect((await read(client, 7)).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining('"uri"'),
    });
  });
});

test.each([0, LARGE])("a read of %i characters is never marked as fit for a shared cache", async (length) => {
  const team = await newWorkspace();
  const result = {
    resultType: "complete",
    contents: [{ uri: "doc://a", text: "x".repeat(length) }],
    ttlMs: 500,
    cacheScope: "public",
  };
  const script = { "resources/read": (message) => resultReply(message, result) };
  await newServer(team, library("docs", { kind: "modern", script }));

  const reply = await read(rpcClient(team, { generation: "2026-07-28" }), "doc://a");

  expect(reply.result).toMatchObject({ ttlMs: 500, cacheScope: "private" });
});

test("lists are answered while the server is down", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team, library("docs", { resources: ["doc://a"] }));
  docs.script["*"] = () => Response.error();

  expect(await listed(rpcClient(team))).toEqual(["doc://a"]);
});

test.each(["show", "read"])(
  "a grant of @%s includes only the ui:// resources of its tools",
  async (grant) => {
    const team = await newWorkspace();
    const tools = [
      widgetTool("show", "ui://card", { annotations: { readOnlyHint: true } }),
      widgetTool("wipe", "ui://danger"),
    ];
    const offer = { tools, resources: ["ui://card", "ui://danger", "doc://a"], templates: ["page://{id}"] };
    const docs = await newServer(team, library("docs", offer));
    const key = await newKey(team, { grants: [`${docs.name}@${grant}`] });

    for (const path of ["/mcp", `/mcp-proxy/${docs.name}`]) {
      const client = rpcClient(key, { path });
      expect(await listed(client)).toEqual(["ui://card"]);
      expect(await templates(client)).toEqual([]);
      expect(await textAt(client, "ui://card")).toBe("docs ui://card");
      for (const uri of ["ui://danger", "doc://a", "page://1", `doc://${docs.name}.patchbay/a`, "doc://none"])
        expect((await read(client, uri)).error.message).toBe(`Resource not found: ${uri}`);
    }
    expect(docs.received("resources/read")).toHaveLength(2);
    await auditedCalls(team, { server: docs.name, outcome: "denied" }, 10);
  },
);

test("the audit has a read under its server, with its text and without its binary data", async () => {
  const team = await newWorkspace();
  const contents = [
    { uri: "doc://a", text: "Chapter one" },
    { uri: "doc://a", mimeType: "image/png", blob: "AAAA" },
  ];
  const script = { "resources/read": (message) => resultReply(message, { contents }) };
  const docs = await newServer(team, library("docs", { resources: ["doc://a"], script }));

  await read(rpcClient(team), "doc://a");

  expect(await auditedCalls(team, { server: docs.name })).toMatchObject([
    { method: "resources/read", tool_name: "doc://a", result_summary: "Chapter one\n[image/png doc://a]" },
  ]);
});

describe("when two servers have the same URI", () => {
  async function twins(offer, second = offer) {
    const team = await newWorkspace();
    const a = await newServer(team, library("a", offer), { name: "aaa" });
    const b = await newServer(team, library("b", second), { name: "bbb" });
    return { team, a, b, client: rpcClient(team) };
  }

  test("both are listed and readable, and the bare URI is refused with the choices", async () => {
    const { client } = await twins(
      { resources: ["file:///notes"] },
      { resources: ["file:///notes", "only://b"] },
    );
    const [ofA, ofB] = ["file://aaa.patchbay//notes", "file://bbb.patchbay//notes"];

    expect((await listed(client)).sort()).toEqual([ofA, ofB, "only://b"]);
    expect((await read(client, ofA)).result.contents).toEqual([{ uri: ofA, text: "a file:///notes" }]);
    expect(await textAt(client, ofB)).toBe("b file:///notes");
    const { message } = (await read(client, "file:///notes")).error;
    expect(message).toContain(ofA);
    expect(message).toContain(ofB);
  });

  test("a caller who holds only one of them sees it unchanged", async () => {
    const { team } = await twins({ resources: ["file:///notes"] });
    const client = rpcClient(await newKey(team, { grants: ["bbb"] }));

    expect(await listed(client)).toEqual(["file:///notes"]);
    expect(await textAt(client, "file:///notes")).toBe("b file:///notes");
    expect((await read(client, "file://aaa.patchbay//notes")).error.code).toBe(-32002);
  });

  test("templates that overlap each lead to their own server", async () => {
    const { client } = await twins(
      { templates: ["db://{table}"] },
      { templates: ["db://users/{id}", "own://{id}"] },
    );

    expect((await templates(client)).sort()).toEqual([
      "db://aaa.patchbay/{table}",
      "db://bbb.patchbay/users/{id}",
      "own://{id}",
    ]);
    expect(await textAt(client, "db://bbb.patchbay/users/1")).toBe("b db://users/1");
    expect((await read(client, "db://users/1")).error.message).toContain("Several servers");
  });

  test("a template gives way to another server's listed URI", async () => {
    const { client } = await twins({ resources: ["file:///readme"] }, { templates: ["file:///{path}"] });

    expect(await templates(client)).toEqual(["file://bbb.patchbay//{path}"]);
    expect(await textAt(client, "file:///readme")).toBe("a file:///readme");
    expect(await textAt(client, "file://bbb.patchbay//readme")).toBe("b file:///readme");
  });

  test("each tool's ui:// reference keeps its scheme and leads to its own server, listed or not", async () => {
    const { team, client } = await twins({ tools: [widgetTool("show", "ui://card")] });
    const referenceOf = async (lister, name) =>
      (await lister.request("tools/list")).result.tools.find((tool) => tool.name === name)._meta.ui
        .resourceUri;

    expect(await referenceOf(client, "aaa__show")).toBe("ui://aaa.patchbay/card");
    expect(await textAt(client, await referenceOf(client, "bbb__show"))).toBe("b ui://card");
    expect(await referenceOf(rpcClient(team, { path: "/mcp-proxy/aaa" }), "show")).toBe("ui://card");
  });

  test("a link that was never listed stays as it is, and only the server that gave it is asked", async () => {
    const { a, b, client } = await twins({ tools: [linkTool] });

    expect(await linkFrom(client, b, "job://1")).toBe("job://1");
    expect(await linkFrom(client, b, "job://1")).toBe("job://1");

    expect(await textAt(client, "job://1")).toBe("b job://1");
    expect(a.received("resources/read")).toEqual([]);
  });

  test("a link to a URI that the other server lists, or linked to first, is qualified", async () => {
    const { a, b, client } = await twins(
      { tools: [linkTool], resources: ["doc://a"] },
      { tools: [linkTool] },
    );
    await linkFrom(client, a, "job://1");

    expect(await textAt(client, await linkFrom(client, b, "doc://a"))).toBe("b doc://a");
    expect(await textAt(client, await linkFrom(client, b, "job://1"))).toBe("b job://1");
    expect(await textAt(client, "job://1")).toBe("a job://1");
  });

  test.each([{}, { roots: {} }])(
    "links in a result too large to hold lead back too, for a client with %j",
    async (capabilities) => {
      const link = (uri) => ({ type: "resource_link", name: "it", uri });
      const text = "x".repeat(LARGE);
      const structuredContent = { uri: "doc://a" };
      const content = [
        link("job://1"),
        { type: "text", text },
        link("doc://a"),
        { type: "resource", resource: { uri: "doc://a", text } },
      ];
      const tools = [{ name: "large", run: () => ({ content, structuredContent }) }];
      const { team } = await twins({ resources: ["doc://a"] }, { kind: "sessions", tools });
      const client = rpcClient(team, { capabilities });
      await client.initialize();

      const { result } = await client.call("bbb__large");

      const uri = "doc://bbb.patchbay/a";
      expect(result).toEqual({
        content: [
          link("job://1"),
          { type: "text", text },
          link(uri),
          { type: "resource", resource: { uri, text } },
        ],
        structuredContent,
      });
      expect(await textAt(client, "job://1")).toBe("b job://1");
    },
  );

  test("a link does not widen a grant of named tools, nor lead to the server that is held whole", async () => {
    const { team, a, b } = await twins({ tools: [linkTool] });
    const client = rpcClient(await newKey(team, { grants: ["aaa", "bbb@link"] }));

    expect((await read(client, await linkFrom(client, b, "job://1"))).error.code).toBe(-32002);
    expect([...a.received("resources/read"), ...b.received("resources/read")]).toEqual([]);
  });
});
