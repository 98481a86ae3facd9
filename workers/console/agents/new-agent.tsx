import { createAgent, listTemplates } from "../../../core/templates/operations.ts";
import { GrantEditor, grantsOf } from "../access/grant-editor.tsx";
import { goTo, inputOf, submit, type View } from "../handlers.ts";
import { Field, Select, TextArea } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, useVisit } from "../visit.ts";
import { AGENTS, homeOf } from "./frame.tsx";
import { agentRuntimeIn, RuntimeFields } from "./runtime-fields.tsx";

async function TemplateField() {
  const templates = await ask(useVisit(), listTemplates);
  const options = templates.map(({ id, display_name }) => [id, display_name] as const);
  return (
    <Select
      name="template"
      label="Template"
      options={[["", "None"], ...options]}
      hint="It brings instructions and skills. Yours are added to them."
    />
  );
}

export const agentForm: View = () => (
  <Page title="New agent" parent={AGENTS} narrow>
    <Card>
      <Form action="/agents/_new">
        <Field name="name" label="Name" required placeholder="triage" />
        <Field name="description" label="Description" placeholder="Optional" />
        <TemplateField />
        <TextArea name="instructions" label="Instructions" rows={6} hint="What it is for, and how to work." />
        <RuntimeFields />
        <GrantEditor />
        <Submit label="Create agent" cancel="/agents" />
      </Form>
    </Card>
  </Page>
);

export const makeAgent = submit(agentForm, async (visit, form) => {
  const { name } = await ask(visit, createAgent, {
    ...inputOf(visit, createAgent, form),
    runtime: agentRuntimeIn(form),
    grants: await grantsOf(visit, form),
  });
  return goTo(visit, homeOf(name), `Created ${name}.`);
});
