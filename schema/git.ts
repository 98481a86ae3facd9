import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

export const githubTokens = sqliteTable("github_tokens", {
  workspaceId: workspaceId(),
  agentId: agentId().primaryKey(),
  sealed: text("sealed").notNull(),
});

/** The repository that an agent's working folder is synced with, and how that has gone. */
export const gitSyncs = sqliteTable("git_syncs", {
  workspaceId: workspaceId(),
  agentId: agentId().primaryKey(),
  repository: text("repository").notNull(),
  url: text("url").notNull(),
  mainBranch: text("main_branch").notNull(),
  workingBranch: text("working_branch").notNull(),
  /** Whether an admin linked it, and so lent it the workspace's token. */
  sharedToken: integer("shared_token", { mode: "boolean" }).notNull(),
  syncedAt: integer("synced_at").notNull(),
  commitSha: text("commit_sha").notNull(),
  failures: integer("failures").notNull().default(0),
  error: text("error"),
  ahead: integer("ahead").notNull().default(0),
  behind: integer("behind").notNull().default(0),
});
