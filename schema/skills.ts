import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";
import { blobId } from "./blobs.ts";

/** What the front matter of a SKILL.md says, besides its name. */
export interface SkillTraits {
  description: string;
  argument_hint: string | null;
  automation: string | null;
  user_invocable: boolean;
  model_invocable: boolean;
  allowed_tools: string[];
  requires: { packages: string[]; binaries: string[]; env: string[] };
}

const skillColumns = () => ({
  workspaceId: workspaceId(),
  name: text("name").notNull(),
  traits: text("traits", { mode: "json" }).$type<SkillTraits>().notNull(),
  /** The whole folder, as one tar. */
  blobId: blobId(),
  fileCount: integer("file_count").notNull(),
  size: integer("size").notNull(),
  /** A digest of the folder. */
  version: text("version").notNull(),
});

export const skillSources = sqliteTable(
  "skill_sources",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    name: text("name").notNull(),
    /** As `owner/name`. */
    repository: text("repository").notNull(),
    branch: text("branch"),
    tag: text("tag"),
    credential: text("credential"),
    priority: integer("priority").notNull(),
    enabled: integer("enabled", { mode: "boolean" }).notNull(),
    commitSha: text("commit_sha"),
    syncedAt: integer("synced_at"),
    /** Why the last sync failed. The skills of the one before stay. */
    error: text("error"),
    /** Why folders of the repository were left out. */
    warnings: text("warnings", { mode: "json" }).$type<string[]>().notNull(),
  },
  (table) => [uniqueIndex("skill_sources_name").on(table.workspaceId, table.name)],
);

/** The workspace's library. */
export const skills = sqliteTable(
  "skills",
  {
    ...skillColumns(),
    /** Null for one that was uploaded. */
    sourceId: text("source_id").references(() => skillSources.id, { onDelete: "cascade" }),
    path: text("path").notNull(),
  },
  (table) => [
    uniqueIndex("skills_source").on(table.sourceId, table.name),
    uniqueIndex("skills_uploaded").on(table.workspaceId, table.name).where(sql`source_id is null`),
    index("skills_name").on(table.workspaceId, table.name),
    index("skills_blob").on(table.blobId),
  ],
);

/** An agent keeps the version that it was given, so that a push to a repository changes no agent unreviewed. */
export const agentSkills = sqliteTable(
  "agent_skills",
  {
    ...skillColumns(),
    agentId: agentId(),
    /** Whether it came with the agent's template or was uploaded to it. The library never replaces such a one. */
    own: integer("own", { mode: "boolean" }).notNull(),
    assignedBy: text("assigned_by").notNull(),
    assignedAt: integer("assigned_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.agentId, table.name] }),
    index("agent_skills_name").on(table.workspaceId, table.name),
    index("agent_skills_blob").on(table.blobId),
  ],
);
