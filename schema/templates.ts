import { sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

/** What a template says of itself. */
export interface TemplateCard {
  display_name: string;
  tagline: string | null;
  description: string | null;
  version: string | null;
  author: string | null;
  resources: Record<string, string>;
  capabilities: string[];
  use_cases: string[];
  /** The servers that it works best with. Naming one grants nothing. */
  mcp_servers: string[];
}

/** The template that an agent was made from. */
export const agentTemplates = sqliteTable("agent_templates", {
  workspaceId: workspaceId(),
  agentId: agentId().primaryKey(),
  template: text("template").notNull(),
  /** What a private repository was read with. */
  credential: text("credential"),
  card: text("card", { mode: "json" }).$type<TemplateCard>().notNull(),
});
