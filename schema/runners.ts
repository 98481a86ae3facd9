import { integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

/** What a runner said of itself when it last connected. */
export interface Offer {
  hostname: string;
  platform: string;
  /** The abilities that its config file turns on, each with what it tells of itself. Never a secret. */
  abilities: Record<string, Record<string, unknown>>;
}

export const runners = sqliteTable(
  "runners",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    name: text("name").notNull(),
    digest: text("digest").notNull(),
    offer: text("offer", { mode: "json" }).$type<Offer>(),
    connectedAt: integer("connected_at"),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [
    uniqueIndex("runners_name").on(table.workspaceId, table.name),
    uniqueIndex("runners_digest").on(table.digest),
  ],
);
