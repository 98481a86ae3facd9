export const MCP_PATH = /^\/mcp(?:\/(?<workspace>[^/]+)|-proxy\/(?<server>[^/]+))?\/?$/;
export const KEYLESS_PATH = "/keyless/mcp";

/** A path as an OAuth token's audience holds it. */
export const audiencePath = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path);
