import { describe, expect, test } from "vitest";
import { GENERATIONS } from "../../support/clients/rpc.ts";
import { sdkClient } from "../../support/clients/sdk.ts";
import { newKey, newServer, newWorkspace } from "../../support/setup.ts";
import { library } from "../../support/upstream/library.ts";

describe.each(GENERATIONS)("a %s client", (generation) => {
  test("is told of the capabilities that it can reach, and of no others", async () => {
    const team = await newWorkspace();
    const capabilities = {
      resources: { subscribe: true },
      prompts: {},
      completions: {},
      experimental: { x: {} },
    };
    const tools = [{ name: "plain" }, { name: "show", _meta: { ui: { resourceUri: "ui://card" } } }];
    await newServer(team, library("docs", { capabilities, tools }), { name: "docs" });
    await newServer(team, {}, { name: "bare" });
    const reached = async (grants, path = "/mcp") =>
      (await sdkClient(await newKey(team, { grants }), { generation, path })).getServerCapabilities();
    const changing = { listChanged: true };
    const resources = { ...changing, subscribe: true };

    expect(await reached(["docs"])).toEqual({
      tools: changing,
      prompts: changing,
      resources,
      completions: {},
    });
    expect(await reached(["docs@show"])).toEqual({ tools: changing, resources });
    expect(await reached(["docs@plain"])).toEqual({ tools: changing });
    expect(await reached(["docs", "bare"], "/mcp-proxy/bare")).toEqual({ tools: changing });
  });

  test("gets the instructions of the servers that it holds, each with a fair share of the limit", async () => {
    const team = await newWorkspace();
    const texts = { aaa: "😀".repeat(4000), bbb: "Be brief.", ccc: "C".repeat(3000), ddd: "Not yours." };
    for (const [name, instructions] of Object.entries(texts))
      await newServer(team, { instructions }, { name });
    const key = await newKey(team, { grants: ["aaa", "bbb@echo", "ccc"] });
    const instructionsAt = async (path) => (await sdkClient(key, { generation, path })).getInstructions();

    for (const merged of [await instructionsAt("/mcp"), await instructionsAt("/mcp?tools=search")]) {
      expect(merged.length).toBeLessThanOrEqual(2048);
      expect(merged.isWellFormed()).toBe(true);
      expect(merged).toContain(`## aaa\n${"😀".repeat(450)}`);
      expect(merged).toContain("## bbb\nBe brief.");
      expect(merged).toContain(`## ccc\n${"C".repeat(900)}`);
      expect(merged).not.toContain("ddd");
    }
    expect(await instructionsAt("/mcp-proxy/ccc")).toBe(texts.ccc);
  });
});
