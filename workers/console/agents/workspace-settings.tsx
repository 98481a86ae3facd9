import { Hono } from "hono";
import {
  clearDefaultModel,
  getDefaultModel,
  setDefaultModel,
} from "../../../core/agents/default-model-operations.ts";
import { getSystemAgent, setSystemAgent } from "../../../core/lifecycle/system-agent.ts";
import { goTo, submit, submitTo, type View } from "../handlers.ts";
import { Action, Confirm, Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console, useVisit } from "../visit.ts";
import { homeOf } from "./frame.tsx";
import { ModelFields, runtimeIn } from "./model-fields.tsx";

/** The agents' part of the Settings page. */
export async function AgentDefaults() {
  const visit = useVisit();
  const [{ runtime }, { agent_name }] = await Promise.all([
    ask(visit, getDefaultModel),
    ask(visit, getSystemAgent),
  ]);
  const action = "/settings/system-agent";
  const toggle = agent_name ? (
    <Confirm
      {...{ action }}
      values={{ enabled: "false" }}
      label="Turn off"
      question="Turn the system agent off?"
    >
      Its work is cancelled and its keys end. Its settings are there when you turn it on again.
    </Confirm>
  ) : (
    <Action {...{ action }} values={{ enabled: "true" }} label="Turn on" />
  );
  return (
    <>
      <Card
        title="Default model"
        lead="For agents that have none of their own. Every member’s agents can use it."
      >
        <Form action="/settings/default-model">
          <ModelFields runtime={runtime} none="None" />
          <Submit label="Save the model" />
        </Form>
      </Card>
      <Card title="System agent" lead="One agent that may call and manage all the others." actions={toggle}>
        {agent_name && (
          <p>
            It is <a href={homeOf(agent_name)}>{agent_name}</a>.
          </p>
        )}
      </Card>
    </>
  );
}

export const agentDefaultRoutes = (page: View) =>
  new Hono<Console>()
    .post(
      "/default-model",
      submit(page, async (visit, form) => {
        const runtime = runtimeIn(form, (await ask(visit, getDefaultModel)).runtime);
        await (runtime ? ask(visit, setDefaultModel, runtime) : ask(visit, clearDefaultModel));
        return goTo(
          visit,
          "/settings",
          runtime ? "Saved the default model." : "There is no default model now.",
        );
      }),
    )
    .post(
      "/system-agent",
      submitTo(setSystemAgent, page, ({ enabled }) => [
        "/settings",
        `The system agent is ${enabled ? "on" : "off"}.`,
      ]),
    );
