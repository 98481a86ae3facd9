import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { type Actor, gatewayFetch, ORIGIN } from "./rest.ts";
import { CLIENT_INFO, type Generation } from "./rpc.ts";

interface SdkOptions {
  path?: string;
  generation?: Generation;
  capabilities?: object;
}

/** An official client, connected until the test ends: SDK 1.x for 2025, and 2.x for 2026-07-28. */
export async function sdkClient(actor: Pick<Actor, "headers">, options: SdkOptions = {}) {
  const { path = "/mcp", generation = "2025-11-25", capabilities = {} } = options;
  const url = new URL(path, ORIGIN);
  const wiring = { fetch: gatewayFetch, requestInit: { headers: actor.headers } };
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
