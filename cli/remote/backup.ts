import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { Manifest, Page } from "../../core/backup/wire.ts";
import { Failure } from "../failure.ts";
import { counting, progress } from "../progress.ts";
import { stopSignal } from "../stopping.ts";
import { callApi, type Remote, remoteCommand } from "./api.ts";
import { BackupFile, type Row, type Store } from "./backup-file.ts";

/** The main store comes last, so that it is the later of the two. */
const STORES: Store[] = ["audit", "main"];
const BATCH_ROWS = 500;
const BATCH_LENGTH = 1_000_000;
/** A backup is ended even after Ctrl-C, so that request needs a time limit of its own. */
const END_WITHIN_MS = 30_000;

const post = <Output>(remote: Remote, path: string, input: object = {}): Promise<Output> =>
  callApi(remote, `/api/admin/${path}`, Buffer.from(JSON.stringify(input)));

/** Files in R2 become rows, so that the backup is whole wherever it is restored. */
async function copyBucket(remote: Remote, file: BackupFile, { stores }: Manifest): Promise<void> {
  const columnsOf = (table: string): string[] =>
    stores.main.tables.find(({ name }) => name === table)?.columns ?? [];
  const asRow = (table: string, id: number, fields: Record<string, Row[number]>) => ({
    table,
    rows: [[id, ...columnsOf(table).map((column) => fields[column] ?? null)]],
  });
  // The database's own row ids are positive.
  let chunkId = 0;
  for (const { id, json } of [...file.rows("main", "blobs")]) {
    const values: Row = JSON.parse(json);
    const blob = Object.fromEntries(
      columnsOf("blobs").map((column, index) => [column, values[index] ?? null]),
    );
    if (blob.place !== "bucket") continue;
    for (let after: number | null = 0; after !== null; ) {
      const part: { chunks: object[]; next: number | null } = await post(remote, "backups/blobs", {
        id: blob.id,
        after,
      });
      for (const chunk of part.chunks)
        file.put("main", asRow("blob_chunks", --chunkId, { ...blob, blob_id: `${blob.id}`, ...chunk }));
      after = part.next;
    }
    file.put("main", asRow("blobs", id, { ...blob, place: "rows" }));
  }
}

async function copyStores(remote: Remote, file: BackupFile, manifest: Manifest): Promise<void> {
  const say = progress();
  let read = 0;
  const copyPages = async (store: Store, path: string, input?: object): Promise<void> => {
    for (let after: number | null | undefined; after !== null; ) {
      const page: Page = await post(remote, path, { store, after, ...input });
      for (const rows of page.tables) {
        file.put(store, rows);
        read += rows.rows.length;
      }
      say(`Read ${read} rows...`);
      after = page.next;
    }
  };
  for (const store of STORES) {
    for (const { name } of manifest.stores[store].tables)
      await copyPages(store, "backups/rows", { table: name });
    await copyPages(store, `backups/${manifest.id}/changes`);
  }
}

async function backUp(path: string, options: Remote): Promise<void> {
  const remote = { ...options, signal: stopSignal() };
  if (existsSync(path)) throw new Failure(`${path} exists. Name a new file.`);
  const partial = `${path}.partial`;
  writeFileSync(partial, "", { mode: 0o600 });
  try {
    using file = BackupFile.create(partial);
    const manifest = await post<Manifest>(remote, "backups");
    await copyStores(remote, file, manifest).finally(() =>
      post({ ...options, signal: AbortSignal.timeout(END_WITHIN_MS) }, `backups/${manifest.id}/end`),
    );
    await counting("Reading the files in R2", copyBucket(remote, file, manifest));
    file.finish(manifest);
    renameSync(partial, path);
    console.log(
      `Backed up ${file.count()} rows to ${path}. Restoring it takes this instance's PATCHBAY_SECRET.`,
    );
  } finally {
    rmSync(partial, { force: true });
  }
}

function* batches(rows: Iterable<{ json: string }>): Generator<Row[]> {
  let [batch, length]: [Row[], number] = [[], 0];
  for (const { json } of rows) {
    batch.push(JSON.parse(json));
    length += json.length;
    if (batch.length < BATCH_ROWS && length < BATCH_LENGTH) continue;
    yield batch;
    [batch, length] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function restore(path: string, remote: Remote): Promise<void> {
  const { file, manifest } = BackupFile.open(path);
  using _file = file;
  const [say, total] = [progress(), file.count()];
  let sent = 0;
  await post(remote, "restore", manifest);
  for (const store of STORES) {
    for (const { name: table } of manifest.stores[store].tables) {
      for (const rows of batches(file.rows(store, table))) {
        await post(remote, "restore/rows", { store, table, rows });
        sent += rows.length;
        say(`Sent ${sent} of ${total} rows...`);
      }
    }
  }
  await counting("Putting the rows in place", post(remote, "restore/finish", manifest));
  console.log(`Restored ${total} rows to ${remote.url}.`);
}

export const backupCommand = remoteCommand("backup")
  .description("Copy the whole instance into a file, while it keeps working")
  .argument("<file>", "the file to make")
  .addHelpText(
    "after",
    "\nTakes an instance admin's key. Exits with 0 once the file is whole, and else with 1 and no file.",
  )
  .action(backUp);

export const restoreCommand = remoteCommand("restore")
  .description("Fill a new, unused instance from a backup")
  .argument("<file>", "a file from `patchbay backup`")
  .addHelpText(
    "after",
    "\nTakes the new instance's PATCHBAY_ADMIN_KEY. Exits with 0, or with 1 if it has to be run again.",
  )
  .action(restore);
