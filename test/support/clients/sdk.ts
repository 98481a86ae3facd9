import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { CLIENT_INFO, type Generation, gatewayOf, type Sender } from "./rpc.ts";

interface SdkOptions {
  path?: string;
  generation?: Generation;
  capabilities?: object;
}

/** An official client, connected until the test ends: SDK 1.x for 2025, and 2.x for 2026-07-28. */
export async function sdkClient(actor: Sender, options: SdkOptions = {}) {
  const { path = "/mcp", generation = "2025-11-25", capabilities = {} } = options;
  const gateway = await gatewayOf(actor);
  const url = new URL(path, gateway.url);
  const wiring = { fetch: gateway.fetch, requestInit: { headers: actor.headers } };
  const [client, transport] =
    generation === "2026-07-28"
      ? [
          new modern.Client(CLIENT_INFO, { capabilities, versionNegotiation: { mode: { pin: generation } } }),
          new modern.StreamableHTTPClientTransport(url, wiring),
        ]
      : [new Client(CLIENT_INFO, { capabilities }), new StreamableHTTPClientTransport(url, wiring)];
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}
