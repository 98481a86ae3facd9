import { getGroup } from "../../../core/access/group-operations.ts";
import { listUsers } from "../../../core/access/user-operations.ts";
import type { View } from "../handlers.ts";
import { Field, Select } from "../ui/fields.tsx";
import { Action, Confirm, Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, type Output, path, useVisit, WHOLE_LIST } from "../visit.ts";
import { GrantEditor } from "./grant-editor.tsx";
import { nameOf } from "./person.tsx";

export type Group = Output<typeof getGroup>;

const parent = { label: "Groups", path: "/groups" };

function GroupForm({ action, group }: { action: string; group?: Group }) {
  return (
    <Card>
      <Form action={action}>
        <Field
          name="name"
          label="Name"
          required
          value={group?.name}
          hint="Single sign-on fills a group whose name is in a person’s claim."
        />
        <Field name="description" label="Description" value={group?.description} placeholder="Optional" />
        <GrantEditor held={group?.grants} />
        <Submit label={group ? "Save" : "Create group"} cancel="/groups" />
      </Form>
    </Card>
  );
}

async function Members({ group, home }: { group: Group; home: string }) {
  const { users } = await ask(useVisit(), listUsers, WHOLE_LIST);
  const members = users.filter(({ id }) => group.member_ids.includes(id));
  const others = users.filter((person) => !members.includes(person));
  return (
    <Card title="Members" lead={members.length === 0 && "Nobody is in this group yet."}>
      {members.map((person) => (
        <div class="row spread">
          <a href={path`/people/${person.id}`}>{nameOf(person)}</a>
          <Action action={home + path`/members/${person.id}/remove`} label="Take out" look="small" />
        </div>
      ))}
      {others.length > 0 && (
        <Form action={`${home}/members`}>
          <Select
            name="user_id"
            label="Add a member"
            options={others.map((person) => [person.id, nameOf(person)])}
            beside={
              <button type="submit" class="button">
                Add
              </button>
            }
          />
        </Form>
      )}
    </Card>
  );
}

export const newGroup: View = () => (
  <Page title="New group" parent={parent} narrow>
    <GroupForm action="/groups/_new" />
  </Page>
);

export const groupPage: View = async (visit) => {
  const group = await ask(visit, getGroup, { group_id: visit.req.param("group_id") });
  const home = path`/groups/${group.id}`;
  const remove = (
    <Confirm action={`${home}/remove`} label="Remove" question={`Remove ${group.name}?`}>
      Its members stay, and lose at once what it granted.
    </Confirm>
  );
  return (
    <Page title={group.name} parent={parent} actions={remove} narrow>
      <GroupForm action={home} group={group} />
      <Members group={group} home={home} />
    </Page>
  );
};
