import { and, eq, not } from "drizzle-orm";
import { credentialFiles } from "../../schema/credential-files.ts";
import type { Agent } from "../agents/agent.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import type { Folder } from "../folders/folder.ts";
import { among } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import { seal, unseal } from "../vault/seal.ts";

const MAX_FILES = 30;
const MAX_KILOBYTES = 64;

const subjectOf = (agentId: string, path: string): string => `credential file ${agentId} ${path}`;

export const credentialRows = (store: Store, agentId: string) =>
  store.select(credentialFiles, eq(credentialFiles.agentId, agentId)).orderBy(credentialFiles.path);

export async function openCredentialFile(
  { platform }: Pick<Context, "platform">,
  { agentId, path, sealed }: typeof credentialFiles.$inferSelect,
): Promise<Uint8Array> {
  return Uint8Array.fromBase64(await unseal(platform.settings, subjectOf(agentId, path), sealed));
}

/** The agent's credential files, in the clear. */
export async function credentialFilesOf(context: Context, agentId: string): Promise<Folder> {
  const files: Folder = new Map();
  for (const row of await credentialRows(context.store, agentId))
    files.set(row.path, await openCredentialFile(context, row));
  return files;
}

const tooMany = (): Failure =>
  new Failure("too_large", `An agent can have ${MAX_FILES} credential files. Delete some first.`);

export function checkCredentialFiles(files: Folder): void {
  if (files.size > MAX_FILES) throw tooMany();
  const [large] = files.entries().find(([, { length }]) => length > MAX_KILOBYTES * 1024) ?? [];
  if (large) throw new Failure("too_large", `${large} is over the ${MAX_KILOBYTES} KB of a credential file.`);
}

/** Stores all of the files or none, over any that have the same paths. */
export async function storeCredentialFiles(
  context: Context,
  { id: agentId, name }: Pick<Agent, "id" | "name">,
  files: Folder,
): Promise<void> {
  checkCredentialFiles(files);
  const { platform, store } = context;
  const paths = [...files.keys()];
  const rows = await Promise.all(
    [...files].map(async ([path, bytes]) => {
      const sealed = await seal(platform.settings, subjectOf(agentId, path), bytes.toBase64());
      return { agentId, path, sealed, size: bytes.length, updatedAt: Date.now() };
    }),
  );
  const [own, replaced] = [eq(credentialFiles.agentId, agentId), among(credentialFiles.path, paths)];
  await commit(context, {
    guards: [
      store.fewerThan(MAX_FILES - files.size + 1, credentialFiles, and(own, not(replaced)), tooMany()),
    ],
    writes: [
      store.delete(credentialFiles, and(own, replaced)),
      ...rows.map((row) => store.insert(credentialFiles, row)),
    ],
    event: { action: "agent.credentials_injected", target: name, details: { paths } },
  });
}
