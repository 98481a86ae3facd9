import { integer } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

export const ALL_DAYS = -1;

/**
 * A table of tallies counts the rows of another, so that a total need not read them. Triggers keep it, and nothing else
 * writes it. Drizzle does not know triggers: they are written by hand in `main/0003_tallies`, and a migration that
 * rebuilds one of their tables has to make them again.
 */
export const tally = () => ({
  workspaceId: workspaceId(),
  /** Days since 1970. Each row is counted under its day, and again under `ALL_DAYS`. */
  day: integer("day").notNull(),
  total: integer("total").notNull(),
});
