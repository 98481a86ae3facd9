import { isDeepStrictEqual } from "node:util";
import { Hono } from "hono";
import { setAgentSettings } from "../../../core/agents/operations.ts";
import { deleteAgent, renameAgent, setAgentOwner } from "../../../core/lifecycle/operations.ts";
import { regenerateHeldKey, verifyHeldKey } from "../../../core/runner-agents/key-operations.ts";
import { goTo, inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { Checkbox, Field, TextArea } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console } from "../visit.ts";
import { type Agent, AgentPage, backTo, homeOf, managedAgentOf } from "./frame.tsx";
import { KeyHealth } from "./key-health.tsx";
import { Owner, RenameOrDelete } from "./lifecycle.tsx";
import { agentRuntimeIn, RuntimeFields } from "./runtime-fields.tsx";

function Limits({ agent }: { agent: Agent }) {
  return (
    <div class="columns">
      <Field name="max_parallel" label="Executions at once" type="number" value={agent.max_parallel} />
      <Field
        name="timeout_seconds"
        label="Seconds an execution"
        type="number"
        value={agent.timeout_seconds}
      />
      <Field name="max_steps" label="Steps an execution" type="number" value={agent.max_steps} />
      <Field
        name="max_cost_usd"
        label="US dollars an execution"
        inputmode="decimal"
        placeholder="No limit"
        value={agent.max_cost_usd}
      />
    </div>
  );
}

const page: View = async (visit) => {
  const agent = await managedAgentOf(visit);
  return (
    <AgentPage agent={agent}>
      <Card title="Settings">
        <Form action={`${homeOf(agent.name)}/settings`}>
          <Field name="description" label="Description" placeholder="Optional" value={agent.description} />
          <TextArea name="instructions" label="Instructions" rows={8} value={agent.instructions} />
          <RuntimeFields runtime={agent.runtime} />
          <Limits agent={agent} />
          <Checkbox
            name="autonomy"
            label="Autonomy"
            hint="Schedules, reminders and events may start it."
            checked={agent.autonomy}
          />
          <Submit label="Save" />
        </Form>
      </Card>
      {agent.runtime?.type === "runner" && <KeyHealth agent={agent} />}
      {visit.var.context.caller.role !== "member" && <Owner agent={agent} />}
      {!agent.system && <RenameOrDelete agent={agent} />}
    </AgentPage>
  );
};

const save = submit(page, async (visit, form) => {
  const before = (await managedAgentOf(visit)).runtime;
  const runtime = agentRuntimeIn(form, before);
  const input = inputOf(visit, setAgentSettings, form);
  await ask(visit, setAgentSettings, {
    ...input,
    instructions: input.instructions ?? "",
    // A member may keep a model that only an admin could have set.
    runtime: isDeepStrictEqual(runtime, before) ? undefined : runtime,
  });
  return goTo(visit, visit.req.path, "Saved the settings.");
});

const verify = submit(page, async (visit) => {
  const agent_name = visit.req.param("agent_name") ?? "";
  const { verdict, detail } = await ask(visit, verifyHeldKey, { agent_name });
  return goTo(visit, `${homeOf(agent_name)}/settings`, detail, verdict === "ok" ? "good" : "warn");
});

const rename = submit(page, async (visit, form) => {
  const { name } = await ask(visit, renameAgent, {
    name: visit.req.param("agent_name"),
    new_name: form.get("new_name"),
  });
  return goTo(visit, `${homeOf(name)}/settings`, `It is now called ${name}.`);
});

const remove = submit(page, async (visit) =>
  goTo(visit, "/agents", await ask(visit, deleteAgent, { name: visit.req.param("agent_name") })),
);

export const settings = new Hono<Console>()
  .get("/", show(page))
  .post("/", save)
  .post("/owner", submitTo(setAgentOwner, page, backTo("/settings", "Changed the owner.")))
  .post("/key/verify", verify)
  .post("/key/regenerate", submitTo(regenerateHeldKey, page, backTo("/settings", "Regenerated the key.")))
  .post("/rename", rename)
  .post("/delete", remove);
