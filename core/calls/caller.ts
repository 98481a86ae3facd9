import { type Grant, ROLES } from "../../schema/access.ts";
import type { Asker, Posting } from "../../schema/executions.ts";

export type Role = (typeof ROLES)[number];

/** The server whose tools are Patchbay's own operations. */
export const PATCHBAY = { id: "native:patchbay", name: "patchbay" } as const;

/** The built-in server that an operation belongs to. */
export function nativeServer({ server }: { server?: string }): { id: string; name: string } {
  return server ? { id: `native:${server}`, name: server } : PATCHBAY;
}

/** Whoever a request speaks for. */
export interface Caller {
  /** Tells callers apart wherever state is kept for one, such as an upstream session. */
  id: string;
  /** `named` marks an instance admin who asked for this workspace, and so does not mean all of them. */
  workspace: { id: string; name: string; named?: true };
  user: { id: string; name: string };
  /** The key, or the authorization of an OAuth client under that client's name. A browser has none. */
  key: { id: string; name: string } | null;
  signedInWith: "key" | "oauth" | "browser";
  /** The one MCP path at which an OAuth token is good. */
  audience?: string;
  /** An `ops` key reads the REST API, changes nothing and calls no tool. */
  readOnly?: boolean;
  /** A `portal_delegate` key trades addresses for logins to the workspace page, and does nothing else. */
  delegate?: true;
  /** Set when an agent calls. `user` is then its owner, whose rights it does not have. */
  agent?: { id: string; name: string; system: boolean; ownerIsAdmin: boolean };
  /** Set for a connector key or a keyless sign-in, which has the connector's tools for this one agent. */
  connector?: { agentId: string | null };
  /** The execution that the agent calls from, how many agents' runs led to it, and who asked for those. */
  run?: {
    id: string;
    /** Its run key, for the servers that act on its behalf. */
    key?: string;
    depth: number;
    conversationId: string | null;
    askers: Asker[];
    allowed?: Grant[] | null;
    /** Set on a board run. */
    posting?: Posting | null;
    /** The place on a board that limits its tools and credentials: its own, or that of the run that led to it. */
    boundTo?: Posting | undefined;
    /** Set when a call is only being explained, and so must leave no trace. */
    supposed?: true;
  };
  role: Role;
  instanceAdmin: boolean;
  /** A key made with grants can call those tools and do nothing else. */
  toolsOnly: boolean;
  /**
   * Each layer is a list of grants, and a tool must be covered in every layer: a member's own grants, then a key's,
   * then a URL's. That is how nothing exceeds whoever created it. An admin has no layer, and so holds everything.
   */
  layers: Grant[][];
  expiresAt: number | null;
}

/** What a caller acts with. An agent is one credential in all its runs, and so is a person in all their browsers. */
export function credentialOf({ agent, key, user }: Caller): string {
  return (agent ?? key ?? user).id;
}

const ADDRESS_PREFIX = "email:";

/** The id of someone who is known by a proven address alone. */
export const idOfAddress = (email: string): string => ADDRESS_PREFIX + email;

export const addressInId = (id: string): string | undefined =>
  id.startsWith(ADDRESS_PREFIX) ? id.slice(ADDRESS_PREFIX.length) : undefined;

export function ranksAtLeast(role: Role, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function covers(grant: Omit<Grant, "serverId">, tool: { name: string; group: string }): boolean {
  if (grant.group === tool.group || (grant.group === "write" && tool.group === "read")) return true;
  return grant.tools.includes(tool.name);
}

function everyLayerHas(caller: Caller, serverId: string, fits: (grant: Grant) => boolean): boolean {
  return caller.layers.every((layer) => layer.some((grant) => grant.serverId === serverId && fits(grant)));
}

export function holdsTool(caller: Caller, serverId: string, tool: { name: string; group: string }): boolean {
  return everyLayerHas(caller, serverId, (grant) => covers(grant, tool));
}

/** Whether the caller holds the server whole, and so also its prompts and resources. */
export function holdsServer(caller: Caller, serverId: string): boolean {
  return everyLayerHas(caller, serverId, (grant) => grant.group === "write");
}

export function holdsPartOf(caller: Caller, serverId: string): boolean {
  return everyLayerHas(caller, serverId, () => true);
}
