import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { githubApi, TOKENS } from "../../support/github.ts";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls, newUser, useSettings } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const agent_name = "helper";

test("a GitHub token is checked, stored, never shown, and cleared by an empty string or a new owner", async () => {
  const host = await serve((_request, received) => githubApi()(received));
  useSettings({ PATCHBAY_GITHUB_API_URL: host.url });
  const { team, tool } = await teamWithAgent();
  const set = (pat) => tool("set_agent_github_pat", { agent_name, pat });
  const status = () => tool("get_agent_github_pat_status", { agent_name });

  expect(await set(TOKENS.own)).toMatchObject({ github_username: "own", source: "agent" });
  expect((await set("token-of-nobody")).code).toBe("credential_unusable");
  expect((await set("two\nlines")).code).toBe("invalid_input");
  expect(await status()).toEqual({ agent_name, configured: true, source: "agent", has_global: false });
  expect(JSON.stringify(await auditedCalls(team, { tool: "set_agent_github_pat" }, 3))).not.toContain(
    "token-of",
  );

  await ok(team.put("/api/settings/github-pat", { pat: TOKENS.shared }));
  await set("");
  expect(await status()).toEqual({ agent_name, configured: false, source: "global", has_global: true });

  await set(TOKENS.own);
  await ok(team.put("/api/agents/helper/owner", { user_id: (await newUser(team)).id }));
  expect((await status()).configured).toBe(false);
});

test("on a model agent, the git tools and SSH say that they need a runner", async () => {
  const { tool } = await teamWithAgent();
  const calls = {
    ...{ get_git_status: {}, git_sync: {}, get_git_log: {}, git_pull: {}, get_git_sync_state: {} },
    reset_to_main_preserve_state: {},
    initialize_github_sync: { repo_owner: "own", repo_name: "notes" },
    get_agent_ssh_access: { public_key: "ssh-ed25519 AAAA" },
  };
  for (const [name, more] of Object.entries(calls))
    expect(await tool(name, { agent_name, ...more }), name).toMatchObject({ code: "needs_runner" });
});
