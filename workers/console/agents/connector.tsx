import { Hono } from "hono";
import {
  getConnector,
  regenerateConnectorKey,
  revokeConnectorKey,
  setConnector,
} from "../../../core/connector/operations.ts";
import { getExposure, setExposure } from "../../../core/exposure/operations.ts";
import { goTo, inputOf, show, submit, submitTo } from "../handlers.ts";
import { render } from "../render.tsx";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Checkbox, Choice } from "../ui/fields.tsx";
import { Action, Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console, type Output, type Visit } from "../visit.ts";
import { AgentPage, backTo, homeOf, visitedAgent } from "./frame.tsx";
import { KeyCard } from "./key.tsx";

type Connector = Output<typeof getConnector>;

const TAB = "/connector";

const json = (config: object): string => JSON.stringify(config, null, 2);

function Exposure({ tab, exposure }: { tab: string; exposure: Output<typeof getExposure> }) {
  const { enabled, tool_name } = exposure;
  const toggle = (
    <Action
      action={`${tab}/exposure`}
      label={enabled ? "Stop exposing" : "Expose"}
      values={{ enabled: String(!enabled) }}
    />
  );
  return (
    <Card
      title="Expose via MCP"
      lead="Gives the agent a tool of its own, which only those who may use it see."
      actions={toggle}
    >
      {tool_name && (
        <p>
          Its tool is <code>{tool_name}</code>.
        </p>
      )}
      {enabled && !tool_name && (
        <Notice tone="warn">A built-in tool has this name. Rename the agent to give it one.</Notice>
      )}
    </Card>
  );
}

function Playbooks({ connector: { skills, exposed_playbooks: listed } }: { connector: Connector }) {
  return (
    <fieldset class="choices">
      <legend>Playbooks</legend>
      <Choice
        type="radio"
        name="reach"
        value="all"
        label="Every user-invocable skill"
        hint="With those that it gets later."
        checked={!listed}
      />
      <Choice type="radio" name="reach" value="chosen" label="Chosen skills" checked={Boolean(listed)} />
      <div class="revealed stack">
        <input type="hidden" name="exposed_playbooks" value="" />
        {skills.map(({ name, description }) => (
          <Choice
            name="exposed_playbooks"
            value={name}
            label={name}
            hint={description}
            checked={listed?.includes(name)}
          />
        ))}
        {skills.length === 0 && <p class="muted">It has no user-invocable skill yet.</p>}
      </div>
    </fieldset>
  );
}

function Keyless({ tab, connector: { keyless_config } }: { tab: string; connector: Connector }) {
  const lead = (
    <>
      Those that it is <a href={tab.replace(/connector$/, "sharing")}>shared with</a> sign in from their
      client, with a code by mail.
    </>
  );
  return (
    <Card title="Keyless configuration" lead={lead}>
      {keyless_config ? (
        <Code label="keyless config" text={json(keyless_config)} />
      ) : (
        <Notice>Keyless sign-in is off. To turn it on, set MCP_INLINE_AUTH_ENABLED to true.</Notice>
      )}
    </Card>
  );
}

async function page(visit: Visit, secret?: string) {
  const agent = await visitedAgent(visit);
  const tab = homeOf(agent.name) + TAB;
  const connector = await ask(visit, getConnector, { agent_name: agent.name });
  const exposure = await ask(visit, getExposure, { agent_name: agent.name });
  return (
    <AgentPage agent={agent}>
      <Exposure {...{ tab, exposure }} />
      <Card
        title="Connector"
        lead="Lends the agent out through three tools: list_playbooks, run_playbook and ask."
      >
        <Form action={tab}>
          <Checkbox name="enabled" label="Connector is on" checked={connector.enabled} />
          <Playbooks connector={connector} />
          <Submit label="Save" />
        </Form>
      </Card>
      {(connector.enabled || connector.key.exists) && (
        <KeyCard
          title="Connection config"
          lead="For a client’s .mcp.json. The key in it has the connector and nothing else."
          status={connector.key}
          {...{ tab, secret }}
        >
          <Code label="connection config" text={json(connector.config)} />
        </KeyCard>
      )}
      {connector.enabled && <Keyless {...{ tab, connector }} />}
    </AgentPage>
  );
}

const save = submit(page, async (visit, form) => {
  const input = inputOf(visit, setConnector, form);
  await ask(visit, setConnector, form.get("reach") === "all" ? { ...input, exposed_playbooks: null } : input);
  return goTo(visit, visit.req.path, "Saved the connector.");
});

const regenerate = submit(page, async (visit) => {
  const { config } = await ask(visit, regenerateConnectorKey, visit.req.param());
  return render(visit, await page(visit, json(config)));
});

export const connector = new Hono<Console>()
  .get("/", show(page))
  .post("/", save)
  .post("/exposure", submitTo(setExposure, page, backTo(TAB, "Saved.")))
  .post("/key", regenerate)
  .post("/key/revoke", submitTo(revokeConnectorKey, page, backTo(TAB, "Revoked the key.")));
