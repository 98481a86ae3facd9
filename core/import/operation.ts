import pLimit from "p-limit";
import { z } from "zod";
import { HEALTH } from "../../schema/registry.ts";
import { credentials } from "../../schema/vault.ts";
import { PATCHBAY } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { operation } from "../calls/operation.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure, toFailure } from "../failure.ts";
import { SLUG } from "../ids.ts";
import { checkAddress } from "../registry/checks.ts";
import { registerServer } from "../registry/registration-operations.ts";
import { readServers } from "../registry/servers.ts";
import { AT_ONCE } from "../registry/sync-round.ts";
import { createCredential } from "../vault/operations.ts";
import { entriesIn } from "./client-file.ts";
import { remoteOf } from "./entry.ts";
import { separateSecrets } from "./secrets.ts";

const outcome = z.object({
  entry: z.string().describe("The name in the file"),
  name: z.string().describe("The name in Patchbay"),
  status: z.enum(["imported", "unchanged", "skipped"]),
  reason: z.string().optional().describe("Why it was skipped, or why an imported server is not up"),
  health: z.enum(HEALTH).nullish(),
  tool_count: z.int().optional(),
  credential: z.string().optional(),
  unfilled: z.array(z.string()).optional().describe("The credential's fields that are still to be filled in"),
  notes: z.array(z.string()).optional().describe("What was not carried over, and whose grants it shadows"),
});

type Outcome = Omit<z.input<typeof outcome>, "entry" | "name">;

/** What is taken, by the workspace or by an earlier entry of the file. */
interface Taken {
  /** By the server's name. */
  addresses: Map<string, string>;
  credentials: Set<string>;
}

function serverName(entry: string): string {
  const words = entry.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const name = (words.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 60).replace(/-$/, "");
  return SLUG.test(name) && name !== PATCHBAY.name ? name : `mcp-${name || "server"}`;
}

/** A stored credential is never reused: the file would choose where its secret is sent. */
function claimName(taken: Set<string>, wanted: string): string {
  const stem = wanted.replace(/[^\w.-]+/g, "_").slice(0, 60);
  let name = stem;
  for (let number = 2; taken.has(name); number += 1) name = `${stem}-${number}`;
  taken.add(name);
  return name;
}

async function importEntry(context: Context, name: string, entry: unknown, taken: Taken): Promise<Outcome> {
  const remote = remoteOf(entry);
  const { url, template, credential: found, notes } = separateSecrets(remote);
  const known = taken.addresses.get(name);
  if (known === url) return { status: "unchanged" };
  if (known) throw new Failure("conflict", `A server "${name}" has another address. Rename the entry.`);
  checkAddress(context, url);

  // Both inputs are checked before either is stored, so that a skipped entry leaves nothing behind.
  const secret =
    found &&
    parseInput(createCredential.input, {
      name: claimName(taken.credentials, `${name}-${found.label}`),
      type: found.type,
      fields: found.fields,
      unfilled: found.unfilled,
    });
  const { description, enabled } = remote;
  const credential = secret?.name;
  const given = { name, url, description, enabled, credential, header_template: template };
  const registration = parseInput(registerServer.input, given);
  taken.addresses.set(name, url);

  if (secret) await createCredential.handler(context, secret, undefined);
  const { health, health_reason, tool_count, warning } = await registerServer.handler(
    context,
    registration,
    undefined,
  );
  return {
    status: "imported",
    reason: health_reason ?? undefined,
    health,
    tool_count,
    credential,
    unfilled: found?.unfilled ?? [],
    notes: [...remote.notes, ...notes, ...(warning ? [warning] : [])],
  };
}

export const importServers = operation({
  name: "import_servers",
  description:
    "Register the remote servers in a client's configuration file. Secrets go to the vault, and servers that exist are left as they are.",
  access: "admin",
  group: "write",
  route: "POST /api/servers/import",
  body: "content",
  input: z.object({
    content: z.string().describe("A .mcp.json, or the file of Claude Desktop, Cursor or VS Code"),
  }),
  output: z.object({ servers: z.array(outcome) }),
  async handler(context, { content }) {
    const entries = entriesIn(content);
    const [servers, secrets] = await Promise.all([
      readServers(context.platform, context.caller.workspace.id),
      context.store.pick({ name: credentials.name }, credentials),
    ]);
    const taken: Taken = {
      addresses: new Map(servers.map(({ registration: { name, url } }) => [name, new URL(url).href])),
      credentials: new Set(secrets.map(({ name }) => name)),
    };
    const skipped = (error: unknown): Outcome => ({ status: "skipped", reason: toFailure(error).message });
    return {
      servers: await pLimit(AT_ONCE).map(entries, async ([entry, value]) => {
        const name = serverName(entry);
        return { entry, name, ...(await importEntry(context, name, value, taken).catch(skipped)) };
      }),
    };
  },
});
