import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { startGitHost } from "../../support/git-host.ts";
import { startModel } from "../../support/model.ts";
import { newWorkspace, useSettings } from "../../support/setup.ts";

/** A workspace with a scripted default model and one agent, `helper`. */
export async function teamWithAgent(script?: Parameters<typeof startModel>[0]) {
  const team = await newWorkspace();
  const model = await startModel(script);
  await ok(team.put("/api/settings/default-model", model.runtime));
  await ok(team.post("/api/agents", { name: "helper" }));
  const tool = async (name: string, args = {}) => JSON.parse((await rpcClient(team).call(name, args)).text);
  const chat = async (message: string, agent = "helper") =>
    (await ok(team.post(`/api/agents/${agent}/chat`, { message, parallel: true }))).response;
  return { team, model, tool, chat };
}

export async function useGitHost(options?: Parameters<typeof startGitHost>[0]) {
  const host = await startGitHost(options);
  useSettings(host.settings);
  return host;
}
