import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { OPERATOR_WORKSPACE } from "../../schema/access.ts";
import { connections } from "../../schema/connections.ts";
import { listings, SERVER_SCOPES, servers } from "../../schema/registry.ts";
import { HOUR } from "../../schema/time.ts";
import { PATCHBAY } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE, done, httpUrl, prose, slug } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { newId } from "../ids.ts";
import { definedMembers } from "../json.ts";
import { revokeTokens } from "../oauth-client/revoke.ts";
import { documentSource } from "../openapi/source.ts";
import { everyWorkspace } from "../storage/database.ts";
import { credentialName } from "../vault/fields.ts";
import { templateProblem } from "../vault/template.ts";
import { accountFields, storedOAuth } from "./account-settings.ts";
import { checkAddress, checkDocument, checkOnBehalf, credentialUse } from "./checks.ts";
import { describeInFull, managedServer, noSuchServer, serverDetail, visibleServer } from "./describe.ts";
import { setPin } from "./pins.ts";
import { reviseListings } from "./reconcile.ts";
import { endProcess, forgetServers } from "./removal.ts";
import { DEFAULTS, type Registration, type Server } from "./servers.ts";
import { namesakesOf, shadowWarning } from "./shadows.ts";
import { PROBE_MS } from "./survey.ts";
import { syncServer } from "./sync.ts";

const MAX_TIMEOUT_MS = HOUR;

const headerTemplate = z
  .string()
  .trim()
  .min(1)
  .max(4000)
  .superRefine((template, check) => {
    const problem = templateProblem(template);
    if (problem) check.addIssue(problem);
  })
  .describe('One "Name: value" a line, with {field} or {base64:a:b} for the credential\'s fields');

const editable = z.object({
  url: httpUrl,
  openapi: documentSource.nullish(),
  description: prose.nullish(),
  enabled: z.boolean().optional(),
  pinned: z.boolean().optional().describe("Hold new and changed tools until an admin approves them"),
  credential: credentialName.nullish(),
  header_template: headerTemplate.nullish(),
  ...accountFields,
  acts_on_behalf: z.boolean().optional().describe("Send it the run key of each agent that calls it"),
  timeout_ms: z.int().min(1).max(MAX_TIMEOUT_MS).optional().describe("How long one call may take"),
});

/** The fields that were given, under their column names. */
function columnsOf(input: Partial<z.output<typeof editable>>): Partial<Registration> {
  const { url, openapi, description, enabled, pinned, credential, header_template, personal, timeout_ms } =
    input;
  const columns = {
    url,
    openapi,
    description,
    enabled,
    pinned,
    credential,
    headerTemplate: header_template,
    personal,
    actsOnBehalf: input.acts_on_behalf,
    timeoutMs: timeout_ms,
  };
  return definedMembers(columns);
}

/** People do paste keys into query strings, so the log keeps the address without one. */
function loggable({ url, openapi, headerTemplate, ...rest }: Partial<Registration>): Record<string, unknown> {
  return {
    ...rest,
    url: url?.replace(/[?#].*/, ""),
    openapi_changed: openapi === undefined ? undefined : true,
    header_template_changed: headerTemplate === undefined ? undefined : true,
  };
}

async function syncAndDescribe(
  context: Context,
  name: string,
  sync: boolean,
): Promise<z.input<typeof serverDetail>> {
  if (sync)
    await syncServer(context.platform, await visibleServer(context, { name }), { greetWithinMs: PROBE_MS });
  return describeInFull(context, await visibleServer(context, { name }));
}

async function editableServer(context: Context, input: { name: string }): Promise<Server> {
  const server = await managedServer(context, input);
  if (server.registration.origin !== "env") return server;
  const setting = `MCP_${input.name.toUpperCase().replaceAll("-", "_")}_URL`;
  throw new Failure(
    "conflict",
    `"${input.name}" comes from ${setting}. Change that setting, or register a server of the same name to shadow it.`,
  );
}

export const registerServer = operation({
  name: "register_server",
  description:
    "Register an MCP server or a REST API, and sync its tools. A server that is down is kept, with the reason.",
  access: "admin",
  group: "write",
  route: "POST /api/servers",
  creates: true,
  input: z.object({
    name: slug.refine((name) => name !== PATCHBAY.name, "This name is reserved"),
    scope: z
      .enum(SERVER_SCOPES)
      .default("workspace")
      .describe("An instance server is offered to every workspace"),
    ...editable.shape,
  }),
  output: serverDetail.extend({
    warning: z.string().optional().describe("Who has a grant on a server that this one shadows"),
  }),
  async handler(context, input) {
    const { caller, store } = context;
    const { name, scope, url } = input;
    if (scope === "instance" && !(caller.instanceAdmin && caller.workspace.id === OPERATOR_WORKSPACE)) {
      throw new Failure(
        "access_denied",
        "Instance servers are registered in the operator workspace, by its admins.",
      );
    }
    checkAddress(context, url);
    checkDocument(context, input.openapi);
    const given = columnsOf(input);
    const id = newId();
    const oauth = await storedOAuth(context.platform.settings, { id, oauth: null }, input.oauth);
    const row = { ...DEFAULTS, ...given, oauth, id, name, scope, url, createdAt: Date.now() };
    checkOnBehalf(row);
    const use = credentialUse(context, row);
    const taken = invalidField("name", `A server "${name}" is already registered.`, "conflict");
    const namesakes = await namesakesOf(context, name);
    await commit(context, {
      guards: [store.lacks(servers, eq(servers.name, name), taken), ...use.guards],
      writes: [store.insert(servers, row), ...use.writes],
      outdates: "directory",
      everywhere: scope === "instance",
      revokes: namesakes.length > 0,
      event: { action: "server.registered", target: name, details: { scope, ...loggable(given) } },
    });
    return {
      ...(await syncAndDescribe(context, name, row.enabled)),
      warning: await shadowWarning(context, name, namesakes),
    };
  },
});

export const editServer = operation({
  name: "edit_server",
  description: "Change, enable or disable a server. Its name stays, and so do the grants on it.",
  access: "admin",
  group: "write",
  route: "PATCH /api/servers/:name",
  input: z.object({ name: z.string(), ...editable.partial().shape }),
  output: serverDetail,
  target: editableServer,
  async handler(context, input, { registration }) {
    const { platform, store } = context;
    const { id, name, scope } = registration;
    const given = columnsOf(input);
    if (Object.keys(given).length === 0 && input.oauth === undefined)
      throw new Failure("invalid_input", "Give at least one field to change.");
    const row = { ...registration, ...given };
    if (registration.runner && (row.url !== registration.url || row.personal || input.oauth))
      throw new Failure(
        "invalid_input",
        "A runner's server has the address or command in its config file, and takes a stored credential or none.",
      );
    if (row.url !== registration.url) checkAddress(context, row.url);
    checkOnBehalf(row);
    if (row.openapi !== registration.openapi) checkDocument(context, row.openapi);
    // The tools that are stored can be called only as what they were read as.
    if ((row.openapi === null) !== (registration.openapi === null))
      throw invalidField(
        "openapi",
        "An MCP server and a REST API cannot become each other. Register a new server",
      );
    const reconnects = (["url", "openapi", "credential", "headerTemplate", "personal"] as const).some(
      (key) => row[key] !== registration[key],
    );
    const use = reconnects ? credentialUse(context, row) : { guards: [], writes: [] };
    const moves = new URL(row.url).origin !== new URL(registration.url).origin;
    const oauth = await storedOAuth(platform.settings, registration, input.oauth, moves);
    const changesHands = row.personal !== registration.personal;
    const disconnects = moves || changesHands || row.credential !== null;
    const database = everyWorkspace(platform);
    const [ended] = await commit(context, {
      guards: [store.has(servers, eq(servers.id, id), noSuchServer(name)), ...use.guards],
      writes: [
        database
          .delete(connections)
          .where(disconnects ? eq(connections.serverId, id) : sql`false`)
          .returning(),
        ...(changesHands ? [database.delete(listings).where(eq(listings.serverId, id))] : []),
        ...(given.pinned === undefined
          ? []
          : [...setPin(database, id, given.pinned), reviseListings(database, id)]),
        store.update(servers, eq(servers.id, id), {
          ...given,
          oauth: input.oauth === undefined ? undefined : oauth,
        }),
        ...use.writes,
      ],
      outdates: "directory",
      everywhere: scope === "instance",
      revokes: reconnects || !row.enabled || (registration.actsOnBehalf && !row.actsOnBehalf),
      event: {
        action: "server.edited",
        target: name,
        details: { ...loggable(given), oauth_changed: input.oauth === undefined ? undefined : true },
      },
    });
    platform.defer(revokeTokens(platform.settings, ended));
    if (!row.enabled) await endProcess(platform, registration);
    return syncAndDescribe(context, name, row.enabled && (reconnects || !registration.enabled));
  },
});

export const removeServer = operation({
  name: "remove_server",
  description: "Remove a server, the grants on it and its connections. Its calls stay in the audit.",
  access: "admin",
  group: "write",
  route: "DELETE /api/servers/:name",
  input: z.object({ name: z.string() }),
  output: done,
  target: editableServer,
  async handler(context, { name }, { registration }) {
    const { id, scope } = registration;
    const database = everyWorkspace(context.platform);
    const [ended] = await commit(context, {
      writes: [
        database.delete(connections).where(eq(connections.serverId, id)).returning(),
        context.store.delete(servers, eq(servers.id, id)),
        ...forgetServers(database, [id]),
      ],
      outdates: "directory",
      everywhere: scope === "instance",
      revokes: true,
      event: { action: "server.removed", target: name },
    });
    context.platform.defer(revokeTokens(context.platform.settings, ended));
    await endProcess(context.platform, registration);
    return DONE;
  },
});

export const registrationOperations = [registerServer, editServer, removeServer];
