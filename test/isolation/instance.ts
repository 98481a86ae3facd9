// The operations that are for the instance admin alone.
import { STORES } from "../../core/backup/wire.ts";
import { plain } from "../../core/storage/tables.ts";
import { ok } from "../support/clients/rest.ts";
import { query } from "../support/clock.ts";
import { unique } from "../support/make.ts";
import { platform } from "./send.ts";

/** All that they can change: a backup and a restore make tables and triggers, and the others leave an event. */
export async function stateOfInstance() {
  const objects = plain("select name from sqlite_master where type in ('table', 'trigger') order by name");
  return {
    objects: (await Promise.all(STORES.map((store) => platform()[store]([objects])))).flat(3),
    workspaces: (await query("select name from workspaces order by name")).flat(),
    events: (
      await query(
        "select action from admin_events where action like 'backup.%' or action like 'secrets.%' order by id",
      )
    ).flat(),
  };
}

/** Begins a backup, and gives each operation an input that would act on it, or on the instance. */
export async function inputsOnInstance(admin) {
  const manifest = await ok(admin.post("/api/admin/backups"));
  const [[blob]] = await query("select id from blobs order by id desc limit 1");
  const { id } = manifest;
  // In the order in which the admin can send them.
  return {
    list_workspaces: {},
    create_workspace: { name: unique("new") },
    reseal_secrets: {},
    read_backup_table: { store: "main", table: "workspaces" },
    read_backup_changes: { id, store: "main" },
    read_backup_blob: { id: blob },
    begin_restore: manifest,
    write_restore_rows: { store: "main", table: "users", rows: [] },
    finish_restore: manifest,
    end_backup: { id },
    begin_backup: {},
  };
}
