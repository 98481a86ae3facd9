// An agent writes these files for itself. Patchbay only reads them, and trusts nothing about their shape.
import { z } from "zod";
import { Failure, toFailure } from "../failure.ts";
import type { AgentFolder } from "../files/agent-folder.ts";
import { textOf } from "../folders/folder.ts";
import { readYaml } from "../folders/yaml.ts";
import { asObject } from "../json.ts";
import type { FileEntry } from "../runners/wire/files.ts";

const DEFINITIONS = ".patchbay/pipelines";
export const STATES = ".patchbay/pipeline-state";
const MAX_PIPELINES = 50;
const MAX_KILOBYTES = 256;

export const pipelineId = z
  .string()
  .regex(
    /^(?!.*\.\.)(?!\.$)[\w.-]{1,128}$/,
    'Use 1 to 128 letters, digits, dots, hyphens and underscores, without ".."',
  );

const text = z.string().nullable().default(null);
const definition = z.object({
  name: text,
  description: text,
  version: text,
  stages: z.array(z.unknown()).default([]),
});

const latestView = z.object({
  instance_id: z.string(),
  current_stage: z.unknown(),
  health: z.unknown(),
  updated_at: z.unknown(),
  open_escalations: z.int(),
});

export const pipelineView = z.union([
  definition.extend({ pipeline_id: z.string(), stage_count: z.int(), latest: latestView.nullable() }),
  z.object({ pipeline_id: z.string(), error: z.string() }),
]);

type Identified = FileEntry & { id: string };

/** The files directly in a folder that are named by an id and the extension. */
function identified(files: FileEntry[], folder: string, extension: RegExp): Identified[] {
  return files
    .filter(({ path }) => path.startsWith(`${folder}/`) && extension.test(path))
    .map((file) => ({ ...file, id: file.path.slice(folder.length + 1).replace(extension, "") }))
    .filter(({ id }) => pipelineId.safeParse(id).success);
}

/** A pipeline's instances, the newest first. */
export function instancesOf(states: FileEntry[], pipeline: string): Identified[] {
  return identified(states, `${STATES}/${pipeline}`, /\.json$/).sort(
    (one, other) => other.updatedAt - one.updatedAt,
  );
}

async function readText(folder: AgentFolder, { path, size }: FileEntry): Promise<string> {
  if (size > MAX_KILOBYTES * 1024) throw new Failure("too_large", `${path} is over ${MAX_KILOBYTES} KB.`);
  const bytes = (await folder.read([path])).get(path);
  if (!bytes) throw new Failure("conflict", `${path} was deleted while it was being read. Try again.`);
  return textOf(bytes, path);
}

export async function readState(folder: AgentFolder, file: FileEntry): Promise<unknown> {
  const json = await readText(folder, file);
  try {
    return JSON.parse(json);
  } catch {
    throw new Failure("invalid_input", `${file.path} is not JSON.`);
  }
}

async function latestOf(folder: AgentFolder, file: Identified): Promise<z.input<typeof latestView>> {
  const state = asObject(await readState(folder, file));
  const escalations = Array.isArray(state.escalations) ? state.escalations.map(asObject) : [];
  const open = escalations.filter(({ status = "open", resolved_at }) => status === "open" && !resolved_at);
  return {
    instance_id: file.id,
    current_stage: state.current_stage ?? null,
    health: state.health ?? null,
    updated_at: state.updated_at ?? new Date(file.updatedAt).toISOString(),
    open_escalations: open.length,
  };
}

/** A pipeline that cannot be read gives an error in its place, and does not hide the others. */
export async function pipelinesIn(folder: AgentFolder): Promise<z.output<typeof pipelineView>[]> {
  const [definitions, states] = await Promise.all([folder.list(DEFINITIONS), folder.list(STATES)]);
  const summarise = async (file: Identified) => {
    const found = readYaml(file.path, await readText(folder, file), definition);
    const [newest] = instancesOf(states, file.id);
    const latest = newest ? await latestOf(folder, newest) : null;
    return { pipeline_id: file.id, ...found, stage_count: found.stages.length, latest };
  };
  return Promise.all(
    identified(definitions, DEFINITIONS, /\.ya?ml$/)
      .slice(0, MAX_PIPELINES)
      .map((file) =>
        summarise(file).catch((error) => ({ pipeline_id: file.id, error: toFailure(error).message })),
      ),
  );
}
