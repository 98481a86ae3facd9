import { Hono } from "hono";
import { setAgentSettings } from "../../../core/agents/operations.ts";
import { GrantEditor, grantsOf } from "../access/grant-editor.tsx";
import { goTo, show, submit, type View } from "../handlers.ts";
import { Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console } from "../visit.ts";
import { AgentPage, homeOf, managedAgentOf } from "./frame.tsx";

const page: View = async (visit) => {
  const agent = await managedAgentOf(visit);
  return (
    <AgentPage agent={agent}>
      <Card
        title="Grants"
        lead="It holds these as far as its owner does. What you take away is lost at once, even to work under way."
      >
        <Form action={`${homeOf(agent.name)}/grants`}>
          <GrantEditor held={agent.grants} />
          <Submit label="Save" />
        </Form>
      </Card>
    </AgentPage>
  );
};

const save = submit(page, async (visit, form) => {
  await ask(visit, setAgentSettings, { ...visit.req.param(), grants: await grantsOf(visit, form) });
  return goTo(visit, visit.req.path, "Saved the grants.");
});

export const grants = new Hono<Console>().get("/", show(page)).post("/", save);
