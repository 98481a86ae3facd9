import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { agentDescriber, agentView } from "../agents/describe.ts";
import { createAgent } from "../agents/operations.ts";
import { managedAgent } from "../agents/reach.ts";
import { agentName, agentSettings } from "../agents/settings.ts";
import type { Context } from "../calls/context.ts";
import { operation } from "../calls/operation.ts";
import { parseInput } from "../calls/perform.ts";
import { BUNDLE_FILE } from "../credential-files/paths.ts";
import { storeCredentialFiles } from "../credential-files/store.ts";
import { Failure } from "../failure.ts";
import { folderOf } from "../files/agent-folder.ts";
import { SECRET_PATH } from "../files/secret-paths.ts";
import { base64Bytes, type Folder } from "../folders/folder.ts";
import { deleting, halt, stopping } from "../lifecycle/halt.ts";
import { furnish } from "../templates/furnish.ts";
import { parseTemplate, type Template } from "../templates/template.ts";
import { readUpload, someOf, type Upload } from "./upload.ts";
import { lineageOf, UPLOAD } from "./versions.ts";

interface Placement {
  placed: Folder;
  leftOut: string[];
}

/** What becomes the agent's settings and skills. */
const ABSORBED = /^(template\.yaml|CLAUDE\.md|AGENTS\.md|(\.claude\/)?skills\/.*)$/;

/** A CLAUDE.md in the folder would be added to the instructions that were made from it. */
function forARunner(files: Folder): Placement {
  return { placed: new Map(files.entries().filter(([path]) => path !== "CLAUDE.md")), leftOut: [] };
}

/** The store has room for an agent's data, and for the files that Patchbay itself reads. */
function forTheStore(files: Folder): Placement {
  const placement: Placement = { placed: new Map(), leftOut: [] };
  for (const [path, bytes] of files) {
    const inStore = path.replace(/^data\//, "");
    const fits = inStore !== path || path === BUNDLE_FILE || /^(\.env\.example$|\.patchbay\/)/.test(path);
    if (fits && !SECRET_PATH.test(inStore)) placement.placed.set(inStore, bytes);
    else if (!ABSORBED.test(path)) placement.leftOut.push(path);
  }
  return placement;
}

/** Fills a new agent, or deletes it: half of one would take the name, and run without its files. */
async function fill(
  context: Context,
  agent: Agent,
  template: Template,
  { credentials }: Upload,
  files: Folder,
) {
  try {
    await folderOf(context, agent).write(files);
    if (credentials.size > 0) await storeCredentialFiles(context, agent, credentials);
    await furnish(context, agent, template);
  } catch (error) {
    await halt(context, deleting(context.store, agent), { action: "agent.deleted", target: agent.name });
    throw error;
  }
}

export const deployLocalAgent = operation({
  name: "deploy_local_agent",
  description:
    "Create an agent from a packed folder with a template.yaml. If the name is in use, this becomes <name>-2 and the version before is stopped.",
  access: "member",
  group: "write",
  route: "POST /api/agents/deploy-local",
  tool: true,
  takesFiles: true,
  audited: ["name", "runtime", "grants"],
  input: z.object({
    archive: base64Bytes.describe("A tar.gz, tar or zip, in base64"),
    name: agentName.optional().describe("By default, the name in template.yaml"),
    runtime: agentSettings.shape.runtime.describe(
      "By default, that of the version before, or the default model",
    ),
    grants: agentSettings.shape.grants,
  }),
  output: z.object({
    status: z.enum(["success", "unchanged"]),
    agent: agentView,
    versioning: z.object({
      base_name: z.string(),
      previous_version: z.string().nullable(),
      previous_version_stopped: z.boolean(),
      new_version: z.string(),
    }),
    warnings: z.array(z.string()),
    verified: z.boolean().describe("Whether it had a manifest, which its files then matched"),
    files_expected: z.int().nullable(),
    files_deployed: z.int(),
    symlinks_deployed: z.literal(0),
  }),
  async handler(context, { archive, name, ...settings }) {
    const upload = await readUpload(archive);
    const base = parseInput(z.object({ name: agentName }), { name: name ?? upload.name }).name;
    const template = parseTemplate(UPLOAD + upload.digest, upload.files);
    const { next, previous } = await lineageOf(context, base);
    const { runtime = previous?.runtime, grants } = settings;
    const { placed, leftOut } =
      runtime?.type === "runner" ? forARunner(upload.files) : forTheStore(upload.files);
    if (context.caller.agent && upload.credentials.size > 0)
      throw new Failure("access_denied", "Only a person may give an agent credential files. Leave them out.");

    const resent =
      previous?.template === template.id &&
      previous.status === "running" &&
      !("runtime" in settings || grants);
    let agent: Agent | undefined = resent ? previous : undefined;
    if (!agent) {
      const { instructions, card } = template;
      const fields = { name: next, instructions, description: card.description, runtime, grants };
      await createAgent.handler(context, parseInput(createAgent.input, fields), undefined);
      agent = await managedAgent(context, { agent_name: next });
      await fill(context, agent, template, upload, placed);
    }
    const replaced = resent ? undefined : previous;
    if (replaced) {
      const event = { action: "agent.stopped", target: replaced.name, details: { replaced_by: next } };
      await halt(context, stopping(context.store, replaced), event);
    }

    return {
      status: resent ? ("unchanged" as const) : ("success" as const),
      agent: (await agentDescriber(context))(agent),
      versioning: {
        base_name: base,
        previous_version: replaced?.name ?? null,
        previous_version_stopped: replaced !== undefined,
        new_version: agent.name,
      },
      warnings: [
        ...upload.warnings,
        ...template.warnings,
        ...(leftOut.length > 0
          ? [`Only an agent on a runner can use these, so they were left out: ${someOf(leftOut)}.`]
          : []),
      ],
      verified: upload.expected !== null,
      files_expected: upload.expected,
      files_deployed: upload.files.size + upload.credentials.size - leftOut.length,
      symlinks_deployed: 0 as const,
    };
  },
});
