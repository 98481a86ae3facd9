import manifest from "../../package.json";

/** The stateless generation: no handshake, and an envelope in the `_meta` of every request. */
export const MODERN = "2026-07-28";
export const LATEST_LEGACY = "2025-11-25";
/** The generation that starts with `initialize`. */
export const LEGACY = [LATEST_LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"];

export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  subscriptionId: "io.modelcontextprotocol/subscriptionId",
} as const;

export const IMPLEMENTATION = { name: "patchbay", version: manifest.version };
