// What tells one kind of caller from another, read from the product, so that a new kind is missed at once.
import callerSource from "../../core/calls/caller.ts?raw";
import { digest } from "../../core/ids.ts";
import { identifier, plain, tablesOf } from "../../core/storage/tables.ts";
import { keys, ROLES } from "../../schema/access.ts";
import { agentKeys } from "../../schema/agents.ts";
import { oauthTokens } from "../../schema/oauth.ts";
import { admit, TOKEN_KINDS } from "../../workers/admission.ts";
import { ORIGIN } from "../support/clients/rest.ts";
import { consoleContext, platform } from "./send.ts";

/** Traits that no stranger can have, and why. */
export const NO_STRANGERS = {
  "Caller.instanceAdmin": "An instance admin has the right to every workspace",
  "Caller.named": "Only an instance admin is marked so",
  "Caller.supposed": "A call that is being explained is not made",
  "oauth_tokens: code": "It is spent for an access token",
  connection_flows: "It holds sign-ins to upstreams that are under way",
  listings: "The digest is of what a server offers",
};

const fields = /interface Caller \{(.*?)\n\}/s.exec(callerSource)[1];
const ways = /signedInWith: (.*);/.exec(fields)[1].match(/\w+/g);
/** Those that only some callers have, at any depth. */
const marks = [...fields.matchAll(/(\w+)(?:\?:|: boolean)/g)].map(([, name]) => name);
const kindsIn = { keys: keys.scope, agent_keys: agentKeys.kind, oauth_tokens: oauthTokens.kind };

/** A token is stored as a digest, so any table with one may hold a kind of caller. */
const tokenTables = async () =>
  (await tablesOf(platform(), "main"))
    .filter(({ columns }) => columns.includes("digest"))
    .map(({ name }) => name);

export async function declaredTraits(): Promise<string[]> {
  return [
    ...marks.map((name) => `Caller.${name}`),
    ...ways.map((way) => `signed in with ${way}`),
    ...ROLES.map((role) => `role ${role}`),
    ...TOKEN_KINDS.map(({ prefix }) => prefix),
    ...(await tokenTables()).flatMap(
      (table) => kindsIn[table]?.enumValues.map((kind) => `${table}: ${kind}`) ?? table,
    ),
  ];
}

/** Who Patchbay takes a stranger for, at each of these addresses that lets it in. */
async function recognised(stranger) {
  const admitAt = async (url: URL) => admit(platform(), new Request(url, { headers: stranger.headers }), url);
  const urls = ["/mcp", "/api/portal/exchange"].map((path) => new URL(path, ORIGIN));
  const tries = await Promise.allSettled(stranger.session ? [consoleContext(stranger)] : urls.map(admitAt));
  return tries.flatMap(({ value }) => value?.caller ?? []);
}

const setIn = (object): string[] =>
  Object.entries(object).flatMap(([name, value]) =>
    value ? [name, ...(typeof value === "object" ? setIn(value) : [])] : [],
  );

async function storedAs(tokens: string[]): Promise<string[]> {
  // The workspace page puts a token's kind before it.
  const digests = JSON.stringify(tokens.flatMap((token) => [token, `session ${token}`].map(digest)));
  const tables = await tokenTables();
  const found = await platform().main(
    tables.map((table) =>
      plain(
        `select ${kindsIn[table]?.name ?? "null"} from ${identifier(table)} where digest in (select value from json_each(?))`,
        digests,
      ),
    ),
  );
  return tables.flatMap((table, index) => found[index].map(([kind]) => (kind ? `${table}: ${kind}` : table)));
}

export async function traitsOf(strangers): Promise<string[]> {
  const callers = (await Promise.all(strangers.map(recognised))).flat();
  const tokens = strangers.flatMap(({ key, session }) => key ?? session ?? []);
  return [
    ...callers.flatMap(setIn).map((name) => `Caller.${name}`),
    ...callers.flatMap(({ signedInWith, role }) => [`signed in with ${signedInWith}`, `role ${role}`]),
    ...TOKEN_KINDS.map(({ prefix }) => prefix).filter((prefix) =>
      tokens.some((one) => one.startsWith(prefix)),
    ),
    ...(await storedAs(tokens)),
  ];
}
