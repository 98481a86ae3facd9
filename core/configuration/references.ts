// Checks that what an entry names will be there, whether the workspace has it or the file makes it.
import { isDeepStrictEqual } from "node:util";
import { formatGrant, parseWhole, shadowedName } from "../access/grammar.ts";
import { grantWriter, resolveGrants } from "../access/grants.ts";
import { invalidField, toFailure } from "../failure.ts";
import { namesakesOf } from "../registry/shadows.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import type { Outlook } from "./section.ts";

export function mustExist(outlook: Outlook, section: string, name: string, field: string): void {
  if (outlook.after(section, name)) return;
  const problem = outlook.now(section, name)
    ? `"${name}" would be pruned, since it is not among the file's ${section}.`
    : `"${name}" is among neither the file's ${section} nor the workspace's.`;
  throw invalidField(field, problem);
}

/** Whether a server's tools are known. Those of one that the file adds or redirects show only when it is synced. */
export function isSettled({ now, after }: Outlook, server: string): boolean {
  const [before, later] = [now("servers", server), after("servers", server)];
  return ["url", "openapi", "enabled", "credential", "header_template", "personal"].every(
    (field) => before?.[field] === later?.[field],
  );
}

/** Checks an operation's guards without its writes. */
export async function checkGuards({ context }: Outlook, guards: Guard[]): Promise<void> {
  if (guards.length > 0) await batch(everyWorkspace(context.platform), [], guards);
}

/** `guards` are those with which an operation attaches the credential. */
export async function checkCredential(
  outlook: Outlook,
  use: { field: string; name: string; url: string; guards: Guard[] },
): Promise<void> {
  const { field, name, url, guards } = use;
  const { origin } = new URL(url);
  mustExist(outlook, "credentials", name, field);
  const first = outlook.origins.get(name) ?? origin;
  if (first !== origin) throw invalidField(field, `"${name}" goes to ${first}, and so to no other origin.`);
  outlook.origins.set(name, origin);
  if (outlook.now("credentials", name)) await checkGuards(outlook, guards);
}

/** Grants as they will be read back, so that `docs@write` and `docs` are no difference. */
export async function prepareGrants(
  outlook: Outlook,
  written: string[],
  before?: string[],
  field = "grants",
): Promise<string[]> {
  const { context } = outlook;
  const unchanged = isDeepStrictEqual(written, before);
  const prepare = async (text: string): Promise<string> => {
    const grant = parseWhole(
      text,
      (server) => !shadowedName(server) && !outlook.after("servers", server)?.native,
    );
    const shadowed = shadowedName(grant.server);
    mustExist(outlook, "servers", shadowed ?? grant.server, "grants");
    if (unchanged) return text;
    if (shadowed) {
      if (outlook.shadows(shadowed) || (await namesakesOf(context, shadowed)).length > 1)
        return formatGrant(grant);
      throw invalidField("grants", `"${text}" names no server that is shadowed.`);
    }
    if (outlook.after("servers", grant.server)?.enabled === false)
      throw invalidField(
        "grants",
        `"${grant.server}" is disabled, and cannot be granted until it is enabled.`,
      );
    if (grant.tools.length === 0 || !isSettled(outlook, grant.server)) return formatGrant(grant);
    const [write, resolved] = await Promise.all([grantWriter(context), resolveGrants(context, [text])]);
    return write(resolved).join();
  };
  const prepared: string[] = [];
  for (const [index, text] of written.entries()) {
    const atItem = (error: unknown): never => {
      const problem = toFailure(error).fields?.grants;
      throw problem ? invalidField(`${field}.${index}`, problem) : error;
    };
    prepared.push(await prepare(text).catch(atItem));
  }
  return prepared;
}
