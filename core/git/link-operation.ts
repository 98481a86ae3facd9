import { eq } from "drizzle-orm";
import { z } from "zod";
import { gitSyncs } from "../../schema/git.ts";
import { managedByPerson } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { ranksAtLeast } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import { operation } from "../calls/operation.ts";
import { toFailure } from "../failure.ts";
import { requireRunner } from "../runners/runner.ts";
import { askGit, conflict, requireIdle } from "./checkout.ts";
import { github } from "./github.ts";
import { tokenFor } from "./tokens.ts";

export const initializeGithubSync = operation({
  name: "initialize_github_sync",
  description:
    "Link an agent's working folder to a GitHub repository, and push it to a working branch of its own. Needs a runner.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/git/initialize",
  tool: true,
  input: oneAgent.extend({
    repo_owner: z.string().regex(/^\w[\w-]{0,99}$/, "This is not the name of a user or an organisation"),
    repo_name: z.string().regex(/^(?!\.+$)[\w.-]{1,100}$/, "This is not the name of a repository"),
    create_repo: z.boolean().default(true).describe("Whether to create it if it does not exist"),
    private: z.boolean().default(true),
    description: z.string().max(350).optional(),
  }),
  output: z.object({
    success: z.literal(true),
    message: z.string(),
    github_repo: z.string(),
    working_branch: z.string(),
    instance_id: z.string(),
    repo_url: z.string(),
  }),
  target: managedByPerson,
  async handler(context, { agent_name, repo_owner, repo_name, create_repo, ...wanted }, agent) {
    const { platform, store, caller } = context;
    await requireRunner(context, agent, "git");
    await requireIdle(context, agent);
    // Otherwise any member could read, through an agent, every repository that the workspace's token opens.
    const sharedToken = ranksAtLeast(caller.role, "admin");
    const token = await tokenFor(context, agent.id, sharedToken);
    if (!token) throw conflict("no_write_credentials", `The agent '${agent_name}' has no GitHub token.`);
    const host = github(platform.settings, token);
    const found = await host.find(repo_owner, repo_name).catch((error) => {
      if (!create_repo || toFailure(error).code !== "not_found") throw error;
      return host.create(repo_owner, { name: repo_name, ...wanted });
    });

    const instance_id = agent.id.slice(-8);
    const workingBranch = `patchbay/${agent_name.replaceAll(".", "-")}/${instance_id}`;
    const remote = { url: found.clone_url, mainBranch: found.default_branch, workingBranch, sharedToken };
    const repository = `${repo_owner}/${repo_name}`;
    // Linking moves the runner's branch. Should it fail halfway, that must not be pushed to the repository before.
    await store.delete(gitSyncs, eq(gitSyncs.agentId, agent.id));
    const { commit_sha } = await askGit(context, agent, remote, "git.link", {});
    const row = { ...remote, repository, syncedAt: Date.now(), commitSha: commit_sha };
    await commit(context, {
      writes: [
        store
          .insert(gitSyncs, { agentId: agent.id, ...row })
          .onConflictDoUpdate({ target: gitSyncs.agentId, set: row }),
      ],
      event: { action: "agent.git_linked", target: agent_name, details: { repository } },
    });
    return {
      success: true as const,
      message: `The agent's folder is pushed to ${workingBranch} of ${repository}.`,
      github_repo: repository,
      working_branch: workingBranch,
      instance_id,
      repo_url: found.html_url,
    };
  },
});
