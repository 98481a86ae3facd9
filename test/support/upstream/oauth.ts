import { createHash } from "node:crypto";
import { type Actor, ok } from "../clients/actor.ts";
import { serve } from "../http/serve.ts";
import { unique } from "../make.ts";
import { startUpstream, type UpstreamOptions } from "./start.ts";

/** How the vendor behaves. All but `issuerPath` may be changed while it runs. */
interface Habits {
  issuerPath: string;
  /** Laid over the authorization server's metadata, and over the resource's. */
  metadata: object;
  resourceMetadata: object;
  /** Where each document is served. The server's 401 names its own only with `challenges`. */
  metadataPath?: string;
  resourceMetadataPath: string | null;
  challenges: boolean;
  /** Laid over each token reply. */
  tokens: object;
  /** Answers in place of the authorization server, by the last segment of the path. */
  script: Record<string, (form: URLSearchParams) => Response | undefined | Promise<Response | undefined>>;
  /** The tools that each account sees. Accounts that are not named see those of the options. */
  toolsOf: Record<string, UpstreamOptions["tools"]>;
  /** Whether the authorization server is on the MCP server's own origin. */
  oneOrigin: boolean;
}

export const oauthError = (error: string, error_description?: string) =>
  Response.json({ error, error_description }, { status: 400 });

/** A real MCP server behind a mock authorization server, which checks PKCE and rotates refresh tokens. */
export async function startVendor(chosen: Partial<Habits> = {}, options: UpstreamOptions = {}) {
  const habits: Habits = {
    ...{ issuerPath: "", metadata: {}, resourceMetadata: {}, tokens: {}, script: {}, toolsOf: {} },
    ...{
      resourceMetadataPath: "/.well-known/oauth-protected-resource/mcp",
      challenges: true,
      oneOrigin: false,
    },
    ...chosen,
  };
  const codes = new Map<string, { account: string; challenge: string | null }>();
  /** Each live token's account. */
  const access = new Map<string, string>();
  const refresh = new Map<string, string>();
  const mcp = await startUpstream(options);
  const own = Object.entries(habits.toolsOf).map(async ([account, tools]) => {
    return [account, await startUpstream({ ...options, tools })] as const;
  });
  const servers = Object.fromEntries(await Promise.all(own));

  function issue(account: string) {
    const reply = {
      access_token: unique("access"),
      refresh_token: unique("refresh"),
      expires_in: 3600,
      ...habits.tokens,
    };
    access.set(reply.access_token, account);
    if (reply.refresh_token) refresh.set(reply.refresh_token, account);
    return reply;
  }

  function token(form: URLSearchParams) {
    const [code, presented] = [form.get("code"), form.get("refresh_token")];
    const proof = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const account = codes.get(code)?.challenge === proof ? codes.get(code).account : refresh.get(presented);
    if (!account) return oauthError("invalid_grant", `${code ?? presented} is not valid`);
    const reply = issue(account);
    codes.delete(code);
    if (reply.refresh_token) refresh.delete(presented);
    return Response.json({ token_type: "Bearer", ...reply });
  }

  async function authorizationServer({ url, body }: { url: URL; body: string }) {
    const form = new URLSearchParams(body);
    const endpoint = url.pathname.split("/").at(-1);
    const scripted = await habits.script[endpoint]?.(form);
    if (scripted) return scripted;
    if (
      url.pathname === (habits.metadataPath ?? `/.well-known/oauth-authorization-server${habits.issuerPath}`)
    ) {
      return Response.json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/register`,
        revocation_endpoint: `${issuer}/revoke`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        ...habits.metadata,
      });
    }
    if (endpoint === "register") return Response.json({ ...JSON.parse(body), client_id: unique("client") });
    if (endpoint === "token") return token(form);
    if (endpoint !== "revoke") return new Response("Not found", { status: 404 });
    for (const tokens of [access, refresh]) tokens.delete(form.get("token"));
    return new Response();
  }

  const front = await serve(async (_request, received) => {
    const { url, method, headers, body } = received;
    if (url.pathname === habits.resourceMetadataPath) {
      return Response.json({
        resource: `${front.url}/mcp`,
        authorization_servers: [issuer],
        ...habits.resourceMetadata,
      });
    }
    if (url.pathname !== "/mcp") {
      return habits.oneOrigin ? authorizationServer(received) : new Response("Not found", { status: 404 });
    }
    const account = access.get(headers.authorization?.replace("Bearer ", ""));
    const passed = Object.entries(headers).filter(([name]) => /^(accept$|content-type$|mcp-)/.test(name));
    if (account)
      return fetch((servers[account] ?? mcp).url, { method, headers: passed, body: body || undefined });
    const named = habits.challenges ? ` resource_metadata="${front.url}${habits.resourceMetadataPath}"` : "";
    return new Response("Unauthorized", { status: 401, headers: { "www-authenticate": `Bearer${named}` } });
  });
  const authority = habits.oneOrigin
    ? front
    : await serve((_request, received) => authorizationServer(received));
  const issuer = authority.url + habits.issuerPath;
  const received = (endpoint: string) =>
    authority.requests.filter(({ url }) => url.pathname.endsWith(`/${endpoint}`));
  const forms = (endpoint: string) =>
    received(endpoint).map(({ body }) => Object.fromEntries(new URLSearchParams(body)));

  return Object.assign(habits, {
    ...{ url: `${front.url}/mcp`, issuer, mcp, servers, access, refresh, received, forms },
    /** The tool calls that reached the server's door, whether or not they were let in. */
    calls: () => front.requests.filter(({ body }) => body.includes('"tools/call"')),
    refreshes: () => forms("token").filter(({ grant_type }) => grant_type === "refresh_token"),
    /** Signs in as `account` and agrees. Returns the address that the browser is sent back to. */
    consent(authorizationUrl: string, account = "shared") {
      const asked = new URL(authorizationUrl).searchParams;
      const code = unique("code");
      codes.set(code, { account, challenge: asked.get("code_challenge") });
      return `${asked.get("redirect_uri")}?${new URLSearchParams({ code, state: asked.get("state") })}`;
    },
    stop: () =>
      Promise.all([...new Set([front, authority, mcp, ...Object.values(servers)])].map((one) => one.stop())),
  });
}

/** Starts a vendor and registers its server. `fields` go to `POST /api/servers`. */
export async function newVendor(
  workspace: Actor,
  habits?: Partial<Habits>,
  fields = {},
  options?: UpstreamOptions,
) {
  const vendor = await startVendor(habits, options);
  const name = unique("vendor");
  const registered = await ok(workspace.post("/api/servers", { name, url: vendor.url, ...fields }));
  const begin = async (actor = workspace) =>
    new URL((await ok(actor.post(`/api/servers/${name}/connect`))).authorization_url);
  return Object.assign(vendor, {
    name,
    registered,
    /** Chooses Connect, and returns where the browser is sent. */
    begin,
    /** Goes through the whole sign-in, in a browser that has the actor's `cookie` if there is one. */
    async connect(actor: Actor & { cookie?: string } = workspace, account?: string) {
      const asked = await begin(actor);
      const headers = { cookie: actor.cookie ?? "" };
      const page = await actor.gateway.fetch(vendor.consent(asked.href, account), { headers });
      if (page.status !== 200) throw new Error(`The callback answered ${page.status}: ${await page.text()}`);
      await page.body?.cancel();
      return Object.fromEntries(asked.searchParams);
    },
  });
}
