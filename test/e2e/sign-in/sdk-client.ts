import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, vi } from "vitest";
import { CLIENT_INFO, type Generation } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { atEnd } from "../support/cleanup.ts";

/** An official client that has been given a bare URL. It has been challenged, and wants a browser opened at `link`. */
export async function challengedClient(url: string, generation: Generation) {
  const callback = await serve(() => new Response("You can close this tab."));
  atEnd(callback.stop);
  const kept = {};
  const slot = (read: string, save: string) => ({
    [read]: () => kept[read],
    [save]: (value) => void Object.assign(kept, { [read]: value }),
  });
  const authProvider = {
    redirectUrl: `${callback.url}/callback`,
    clientMetadata: {
      client_name: "Desk Client",
      redirect_uris: [`${callback.url}/callback`],
      token_endpoint_auth_method: "none",
    },
    ...slot("clientInformation", "saveClientInformation"),
    ...slot("tokens", "saveTokens"),
    ...slot("codeVerifier", "saveCodeVerifier"),
    ...slot("discoveryState", "saveDiscoveryState"),
    ...slot("link", "redirectToAuthorization"),
  };
  const isModern = generation === "2026-07-28";
  const newTransport = () =>
    new (isModern ? modern.StreamableHTTPClientTransport : StreamableHTTPClientTransport)(new URL(url), {
      authProvider,
    });
  async function connect(transport = newTransport()) {
    const client = isModern
      ? new modern.Client(CLIENT_INFO, { versionNegotiation: { mode: { pin: generation } } })
      : new Client(CLIENT_INFO);
    atEnd(() => client.close());
    await client.connect(transport);
    return client;
  }
  const first = newTransport();
  await expect(connect(first)).rejects.toThrow();

  return {
    kept,
    link: kept.link.href,
    /** Waits for the browser to come back, and connects. */
    async finish() {
      const { url } = await vi.waitUntil(() => callback.requests[0], { timeout: 20_000 });
      await first.finishAuth(isModern ? url.searchParams : url.searchParams.get("code"));
      return connect();
    },
  };
}
