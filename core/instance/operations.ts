import { eq } from "drizzle-orm";
import { z } from "zod";
import { preferences } from "../../schema/access.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { httpUrl } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { publicUrl } from "./address.ts";

const MCP_URL = "mcp_url";
const isMcpUrl = eq(preferences.name, MCP_URL);

const mcpUrlView = z.object({
  url: z.string().describe("The address to give to clients"),
  override: z.string().nullable(),
  auto_detected: z.string(),
});

export async function describeMcpUrl({
  platform,
  store,
  origin,
}: Context): Promise<z.input<typeof mcpUrlView>> {
  const override = (await store.select(preferences, isMcpUrl).get())?.value ?? null;
  const detected = `${await publicUrl(platform, origin)}/mcp`;
  return { url: override ?? detected, override, auto_detected: detected };
}

export const getMcpUrl = operation({
  name: "get_mcp_url",
  description: "Read the MCP address that the workspace advertises, and the one that it would by default.",
  access: "member",
  group: "read",
  route: "GET /api/settings/mcp-url",
  input: z.object({}),
  output: mcpUrlView,
  handler: describeMcpUrl,
});

export const setMcpUrl = operation({
  name: "set_mcp_url",
  description: "Advertise another MCP address, such as that of a proxy in front of Patchbay.",
  access: "admin",
  group: "write",
  route: "PUT /api/settings/mcp-url",
  input: z.object({ url: httpUrl.refine((url) => url.endsWith("/mcp"), "Must end in /mcp") }),
  output: mcpUrlView,
  async handler(context, { url }) {
    const { store } = context;
    await commit(context, {
      writes: [store.delete(preferences, isMcpUrl), store.insert(preferences, { name: MCP_URL, value: url })],
      event: { action: "mcp_url.set", target: url },
    });
    return describeMcpUrl(context);
  },
});

export const clearMcpUrl = operation({
  name: "clear_mcp_url",
  description: "Advertise the default MCP address again.",
  access: "admin",
  group: "write",
  route: "DELETE /api/settings/mcp-url",
  input: z.object({}),
  output: mcpUrlView,
  async handler(context) {
    await commit(context, {
      writes: [context.store.delete(preferences, isMcpUrl)],
      event: { action: "mcp_url.cleared", target: context.caller.workspace.name },
    });
    return describeMcpUrl(context);
  },
});

export const instanceOperations = [getMcpUrl, setMcpUrl, clearMcpUrl];
