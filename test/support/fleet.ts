import { type Actor, actorOn, ok } from "./clients/actor.ts";
import { startModel } from "./model.ts";

/** Gives a workspace a scripted default model, and agents of these names. */
export async function withAgents(team: Actor, names: string[], script?: Parameters<typeof startModel>[0]) {
  const model = await startModel(script);
  await ok(team.put("/api/settings/default-model", model.runtime));
  for (const name of names) await ok(team.post("/api/agents", { name }));
  return model;
}

export async function agentKey(owner: Actor, name: string, route = "key/regenerate") {
  return actorOn(owner.gateway, (await ok(owner.post(`/api/agents/${name}/${route}`))).api_key);
}

/** Turns an agent's connector on, with the playbook `report` and a skill, `purge`, that is not on the list. */
export async function lendOut(owner: Actor, agent: string) {
  for (const name of ["report", "purge"]) {
    const content = `---\nname: ${name}\ndescription: Does a ${name}\n---\nSteps of ${name}.`;
    await ok(owner.post(`/api/agents/${agent}/skills`, { content }));
  }
  await ok(owner.put(`/api/agents/${agent}/connector`, { enabled: true, exposed_playbooks: ["report"] }));
}
