import { z } from "zod";
import { operation } from "../calls/operation.ts";
import { apply } from "./apply.ts";
import { exportFile } from "./export.ts";
import { readFile } from "./file.ts";
import { changedFields, plan, type Step } from "./plan.ts";
import { concealed } from "./state.ts";

const change = z.object({
  action: z.enum(["create", "update", "remove"]),
  kind: z.string(),
  name: z.string(),
  fields: z
    .array(z.object({ name: z.string(), from: z.unknown(), to: z.unknown() }))
    .describe("Of an update"),
  note: z.string().optional(),
});

function describe({ section, name, before, after }: Step): z.input<typeof change> {
  const subject = { kind: section.noun, name };
  if (!before || !after) return { action: after ? "create" : "remove", ...subject, fields: [] };
  const [from, to] = [concealed(section, before), concealed(section, after)];
  const fields = Object.keys(changedFields(before, after)).map((name) => ({
    name,
    from: from[name],
    to: to[name],
  }));
  return { action: "update", ...subject, fields };
}

export const exportConfiguration = operation({
  name: "export_configuration",
  description:
    "Get the workspace's servers, switches, grants, groups, agents, rules and limits as one YAML file, without secrets.",
  access: "admin",
  group: "read",
  route: "GET /api/configuration",
  input: z.object({}),
  output: z.object({ content: z.string() }),
  handler: async (context) => ({ content: await exportFile(context) }),
});

export const applyConfiguration = operation({
  name: "apply_configuration",
  description: "Make the workspace what a YAML file says. An invalid file changes nothing.",
  access: "admin",
  group: "write",
  route: "POST /api/configuration/apply",
  body: "content",
  input: z.object({
    content: z.string().describe("The file, as /configuration.schema.json describes it"),
    dry_run: z.boolean().default(false).describe("Only say what would change"),
    prune: z.boolean().default(false).describe("Remove what is missing from the lists that the file has"),
  }),
  output: z.object({ applied: z.boolean(), changes: z.array(change) }),
  async handler(context, { content, dry_run, prune }) {
    const file = readFile(content);
    const steps = await plan(context, file, prune);
    if (dry_run) {
      const changes = await Array.fromAsync(steps, async (step) => ({
        ...describe(step),
        note: step.before ? undefined : await step.section.foresee?.(context, step.name),
      }));
      return { applied: false, changes };
    }
    const applying = apply(context, file, steps);
    // A client that hangs up must not leave the file half applied.
    context.platform.defer(applying.catch(() => {}));
    const notes = await applying;
    return {
      applied: true,
      changes: steps.map((step) => ({ ...describe(step), note: notes.get(step.path) })),
    };
  },
});

export const configurationOperations = [exportConfiguration, applyConfiguration];
