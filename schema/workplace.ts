import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { blobId } from "./blobs.ts";
import { executions } from "./executions.ts";
import { runners } from "./runners.ts";

const executionId = () =>
  text("execution_id")
    .notNull()
    .references(() => executions.id, { onDelete: "cascade" });

/** Which runner has a running execution's sandbox, and which its browser. */
export const workplaces = sqliteTable(
  "workplaces",
  {
    workspaceId: workspaceId(),
    executionId: executionId(),
    ability: text("ability", { enum: ["sandbox", "browser"] }).notNull(),
    runnerId: text("runner_id")
      .notNull()
      .references(() => runners.id, { onDelete: "cascade" }),
  },
  (table) => [primaryKey({ columns: [table.executionId, table.ability] })],
);

/** The screenshots and recordings that an execution made. */
export const evidence = sqliteTable(
  "evidence",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    executionId: executionId(),
    blobId: blobId(),
    caption: text("caption"),
    mediaType: text("media_type", { enum: ["image/png", "image/jpeg", "video/mp4"] }).notNull(),
    size: integer("size").notNull(),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [
    index("evidence_execution").on(table.executionId, table.id),
    index("evidence_blob").on(table.blobId),
  ],
);
