import { and, eq, ne, notExists, or, sql } from "drizzle-orm";
import { z } from "zod";
import { toolSettings } from "../../schema/registry.ts";
import { commit } from "../calls/commit.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { everyWorkspace } from "../storage/database.ts";
import { isMarkedReadOnly } from "./contents.ts";
import { describeTools, entriesOf, managedServer, toolView } from "./describe.ts";
import { publishedName } from "./names.ts";
import { reviseListings } from "./reconcile.ts";

export const editTool = operation({
  name: "edit_tool",
  description:
    "Rename, re-describe or hide an upstream tool, or accept its read-only mark. Grants on it stay.",
  access: "admin",
  group: "write",
  route: "PATCH /api/servers/:name/tools/:tool",
  input: z.object({
    name: z.string(),
    tool: z.string().describe("The name that the server gives it"),
    alias: z
      .string()
      .regex(/^[A-Za-z0-9_-]{1,64}$/, "Use up to 64 letters, digits, hyphens or underscores")
      .nullish()
      .describe("The name to publish it under, after the server's prefix. Null restores its own"),
    description: z.string().trim().min(1).max(10_000).nullish().describe("Null restores its own"),
    hidden: z.boolean().optional().describe("A hidden tool can be neither listed nor called, by anyone"),
    read_only: z.boolean().optional().describe("Whether @read grants include it"),
  }),
  output: toolView,
  target: managedServer,
  async handler(context, { name, tool, ...changes }, server) {
    const { id: serverId, scope } = server.registration;
    const entry = (await entriesOf(context, server)).find(({ settings }) => settings?.name === tool);
    if (!entry?.settings) throw new Failure("not_found", `The server "${name}" has no tool "${tool}".`);
    if (Object.keys(changes).length === 0)
      throw new Failure("invalid_input", "Give at least one field to change.");
    if (changes.read_only && !isMarkedReadOnly(entry.definition)) {
      throw invalidField(
        "read_only",
        "The server does not mark this tool read-only. Grant it by name instead.",
      );
    }

    const { alias, description, hidden, read_only: readOnly } = changes;
    const localName = alias ?? tool;
    const published = alias === undefined ? undefined : publishedName(name, localName);
    const database = everyWorkspace(context.platform);
    const ofServer = eq(toolSettings.serverId, serverId);
    const sameName = or(
      eq(toolSettings.publishedName, published ?? ""),
      eq(sql`coalesce(${toolSettings.alias}, ${toolSettings.name})`, localName),
    );
    const rivals = database
      .select()
      .from(toolSettings)
      .where(and(ofServer, ne(toolSettings.name, tool), sameName));
    const taken = invalidField("alias", `Another tool of "${name}" is called "${localName}".`, "conflict");
    const [[settings = null]] = await commit(context, {
      guards: published ? [{ holds: notExists(rivals), failure: taken }] : [],
      writes: [
        database
          .update(toolSettings)
          .set({ alias, description, hidden, readOnly, publishedName: published })
          .where(and(ofServer, eq(toolSettings.name, tool)))
          .returning(),
        reviseListings(database, serverId),
      ],
      outdates: "directory",
      everywhere: scope === "instance",
      revokes: hidden === true || readOnly === false,
      event: { action: "tool.edited", target: `${name}: ${tool}`, details: changes },
    });
    return describeTools([{ ...entry, settings }])[0] as z.input<typeof toolView>;
  },
});
