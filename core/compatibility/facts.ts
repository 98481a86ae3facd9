import { grantWriter } from "../access/grants.ts";
import type { Agent } from "../agents/agent.ts";
import { defaultModel } from "../agents/runtime-settings.ts";
import type { Context } from "../calls/context.ts";
import { credentialFilesOf } from "../credential-files/store.ts";
import { toFailure } from "../failure.ts";
import { type AgentFolder, folderOf } from "../files/agent-folder.ts";
import type { Folder } from "../folders/folder.ts";
import { pipelinesIn } from "../pipelines/read.ts";
import { skillsOf } from "../skills/installed.ts";
import { templateOf } from "../templates/furnish.ts";

const MAX_SCANNED_FILES = 200;
const MAX_SCANNED_BYTES = 16 * 1024;

const texts = (files: Folder): Map<string, string> =>
  new Map([...files].map(([path, bytes]) => [path, new TextDecoder().decode(bytes)]));

async function readFolder(folder: AgentFolder) {
  const small = (await folder.list("")).filter(({ size }) => size <= MAX_SCANNED_BYTES);
  const files = await folder.read(small.slice(0, MAX_SCANNED_FILES).map(({ path }) => path));
  return { files: texts(files), pipelines: await pipelinesIn(folder) };
}

/** All that the checks look at. If the agent's files cannot be reached, `folder` is the reason. */
export async function factsAbout(context: Context, agent: Agent) {
  const { store } = context;
  const [runtime, skills, origin, credentials, write, folder] = await Promise.all([
    agent.runtime ?? defaultModel(store),
    skillsOf(store, agent.id),
    templateOf(store, agent.id),
    credentialFilesOf(context, agent.id),
    grantWriter(context),
    readFolder(folderOf(context, agent)).catch((error) => toFailure(error).message),
  ]);
  const servers = write(agent.grants).map((grant) => grant.replace(/@.*/, ""));
  return { agent, runtime, skills, card: origin?.card, credentials: texts(credentials), servers, folder };
}

export type Facts = Awaited<ReturnType<typeof factsAbout>>;
export type FolderFacts = Awaited<ReturnType<typeof readFolder>>;
