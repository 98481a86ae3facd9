import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

/** Bytes that never change. A blob lives for as long as a row of another table holds its id. */
export const blobs = sqliteTable(
  "blobs",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    size: integer("size").notNull(),
    /** Kept for each blob, so that binding a bucket later leaves the older ones readable. */
    place: text("place", { enum: ["bucket", "rows"] }).notNull(),
    /** When it was made, or last found to be held. */
    checkedAt: integer("checked_at").notNull(),
  },
  (table) => [index("blobs_checked").on(table.checkedAt)],
);

/** A column that holds a blob. Give it an index, and list it in core/blobs/release.ts. */
export const blobId = () =>
  text("blob_id")
    .notNull()
    .references(() => blobs.id);

export const blobChunks = sqliteTable(
  "blob_chunks",
  {
    workspaceId: workspaceId(),
    blobId: text("blob_id")
      .notNull()
      .references(() => blobs.id, { onDelete: "cascade" }),
    start: integer("start").notNull(),
    base64: text("base64").notNull(),
  },
  (table) => [primaryKey({ columns: [table.blobId, table.start] })],
);
