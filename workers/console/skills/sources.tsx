import { listSkillSources } from "../../../core/skills/source-operations.ts";
import { listCredentials } from "../../../core/vault/operations.ts";
import type { View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { Field, Select } from "../ui/fields.tsx";
import { When } from "../ui/figures.tsx";
import { Action, Confirm, Form, Submit } from "../ui/form.tsx";
import { AddLink } from "../ui/links.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Output, path, useVisit, WHOLE_LIST } from "../visit.ts";

export const SKILLS = { label: "Skills", path: "/skills" };

const COLUMNS: Column<Output<typeof listSkillSources>["sources"][number]>[] = [
  {
    label: "Source",
    cell: ({ name, enabled, error, warnings }) => (
      <>
        <strong>{name}</strong> {!enabled && <Badge>Off</Badge>} {error && <Badge tone="bad">Failing</Badge>}
        {[...(error ? [error] : []), ...warnings].map((problem) => (
          <p class="muted">{problem}</p>
        ))}
      </>
    ),
  },
  {
    label: "Repository",
    cell: ({ repository, branch, tag }) => (
      <code>{[repository, tag ?? branch].filter(Boolean).join("@")}</code>
    ),
  },
  { label: "Read", cell: ({ last_sync }) => last_sync && <When at={last_sync} /> },
  {
    label: "Actions",
    kind: "actions",
    cell({ name, enabled }) {
      const home = path`/skills/_sources/${name}`;
      return (
        <>
          <Action action={`${home}/sync`} label="Sync" look="small" />
          <Action
            action={`${home}/edit`}
            label={enabled ? "Turn off" : "Turn on"}
            look="small"
            values={{ enabled: String(!enabled) }}
          />
          <Confirm action={`${home}/delete`} label="Remove" look="small" question={`Remove ${name}?`}>
            Its skills leave the library. Agents keep those that they have.
          </Confirm>
        </>
      );
    },
  },
];

export async function Sources() {
  const { sources } = await ask(useVisit(), listSkillSources);
  return (
    <Card title="Repositories" actions={<AddLink href="/skills/_sources" label="Add repository" />}>
      <Table rows={sources} columns={COLUMNS} empty={<Empty icon="link" title="No repositories yet" />} />
    </Card>
  );
}

export const sourceForm: View = async (visit) => {
  const { credentials } = await ask(visit, listCredentials, WHOLE_LIST);
  return (
    <Page title="Add repository" parent={SKILLS} narrow>
      <Card>
        <Form action="/skills/_sources">
          <Field name="name" label="Name" required placeholder="team-skills" />
          <Field name="repository" label="Repository" required placeholder="owner/name" />
          <Field name="branch" label="Branch" placeholder="The default branch" />
          <Field name="tag" label="Tag" hint="In place of a branch, to pin the skills to one release." />
          <Select
            name="credential"
            label="Credential"
            options={[["", "None: it is public"], ...credentials.map(({ name }) => name)]}
          />
          <Field
            name="priority"
            type="number"
            label="Priority"
            value={100}
            hint="Of two skills with one name, the lower number wins."
          />
          <Submit label="Add repository" cancel="/skills" />
        </Form>
      </Card>
    </Page>
  );
};
