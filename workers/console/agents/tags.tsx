import { Hono } from "hono";
import { getAgentTags, setAgentTags } from "../../../core/tags/operations.ts";
import { goTo, show, submit, type View } from "../handlers.ts";
import { Field } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console } from "../visit.ts";
import { AgentPage, homeOf, visitedAgent } from "./frame.tsx";

const page: View = async (visit) => {
  const agent = await visitedAgent(visit);
  const { tags } = await ask(visit, getAgentTags, visit.req.param());
  return (
    <AgentPage agent={agent}>
      <Card>
        <Form action={`${homeOf(agent.name)}/tags`}>
          <Field
            name="tags"
            label="Tags"
            value={tags.join(", ")}
            hint="Letters, digits and hyphens, with commas between tags."
          />
          <Submit label="Save" />
        </Form>
      </Card>
    </AgentPage>
  );
};

const save = submit(page, async (visit, form) => {
  const tags = String(form.get("tags") ?? "")
    .split(",")
    .filter((tag) => tag.trim());
  await ask(visit, setAgentTags, { ...visit.req.param(), tags });
  return goTo(visit, visit.req.path, "Saved the tags.");
});

export const tags = new Hono<Console>().get("/", show(page)).post("/", save);
