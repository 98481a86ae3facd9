import { readBlob } from "../blobs/store.ts";
import { credentialRows, openCredentialFile } from "../credential-files/store.ts";
import type { Run } from "../executions/run.ts";
import { filesOf } from "../files/store.ts";
import type { Folder } from "../folders/folder.ts";
import { digest } from "../ids.ts";
import { askRunner } from "../runners/link.ts";
import type { Runner } from "../runners/runner.ts";
import { openSkill } from "../skills/bundle.ts";
import { skillsOf } from "../skills/installed.ts";

export const SKILLS_FOLDER = ".claude/skills";

interface Item {
  path: string;
  version: string;
  open(): Promise<Folder>;
}

async function itemsOf({ context, agent }: Run): Promise<Item[]> {
  const { store } = context;
  const [stored, skills, secrets] = await Promise.all([
    filesOf(store, agent.id),
    skillsOf(store, agent.id),
    credentialRows(store, agent.id),
  ]);
  const files = stored.filter(({ path }) => !secrets.some((secret) => secret.path === path));
  return [
    ...skills.map((skill): Item => {
      const path = `${SKILLS_FOLDER}/${skill.name}`;
      const open = async () =>
        new Map([...(await openSkill(context, skill))].map(([name, bytes]) => [`${path}/${name}`, bytes]));
      return { path, version: skill.version, open };
    }),
    ...files.map(({ path, blobId }): Item => {
      return { path, version: blobId, open: async () => new Map([[path, await readBlob(context, blobId)]]) };
    }),
    ...secrets.map((row): Item => {
      const open = async () => new Map([[row.path, await openCredentialFile(context, row)]]);
      return { path: row.path, version: digest(row.sealed), open };
    }),
  ];
}

/** Sends the runner those of the agent's skills, files and credential files that have changed since it last had them. */
export async function furnish(run: Run, runner: Pick<Runner, "id" | "name">): Promise<void> {
  const { context, signal } = run;
  const agent = run.agent.id;
  const items = await itemsOf(run);
  const versions = Object.fromEntries(items.map(({ path, version }) => [path, version]));
  const lacking = await askRunner(
    context.platform,
    runner,
    "agents.compare",
    { agent, versions },
    { signal },
  );
  for (const { path, version, open } of items.filter(({ path }) => lacking.includes(path))) {
    const files = Object.fromEntries([...(await open())].map(([name, bytes]) => [name, bytes.toBase64()]));
    await askRunner(context.platform, runner, "agents.put", { agent, path, version, files }, { signal });
  }
}
