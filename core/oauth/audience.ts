import { audiencePath, MCP_PATH } from "../protocol/paths.ts";
import { refusal } from "./refusal.ts";

/** The MCP endpoint that a token is good for. */
export interface Audience {
  path: string;
  workspace?: string;
  server?: string;
}

export function audienceAt(pathname: string): Audience | undefined {
  const path = audiencePath(pathname) || "/mcp";
  const match = MCP_PATH.exec(path);
  return match ? { path, ...match.groups } : undefined;
}

/** Reads a `resource` parameter. The bare origin stands for `/mcp`, and a query such as `?tools=search` is ignored. */
export function audienceOf(issuer: string, resource = issuer): Audience {
  const url = URL.parse(resource);
  const audience = url?.origin === issuer && audienceAt(url.pathname);
  if (audience) return audience;
  throw refusal(
    "invalid_target",
    `The resource must be one of Patchbay's MCP addresses, such as ${issuer}/mcp.`,
  );
}
