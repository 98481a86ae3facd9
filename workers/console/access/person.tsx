import { listGroups } from "../../../core/access/group-operations.ts";
import { getUser } from "../../../core/access/user-operations.ts";
import { FEED } from "../audit/call.tsx";
import { ConnectedClients } from "../connect/clients.tsx";
import type { View } from "../handlers.ts";
import { Choice, Field, Select } from "../ui/fields.tsx";
import { Action, Confirm, Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, type Output, path, useVisit, WHOLE_LIST, withQuery } from "../visit.ts";
import { GrantEditor } from "./grant-editor.tsx";

export type Person = Output<typeof getUser>;

export const nameOf = ({ name, email, id }: Person): string => name ?? email ?? id;

const parent = { label: "People", path: "/people" };

const ROLES = [
  ["member", "Member: calls the tools granted here"],
  ["admin", "Admin: holds every tool, and manages the workspace"],
  ["owner", "Owner: an admin who also manages owners"],
] as const;

async function PersonFields({ person }: { person?: Person }) {
  const { groups } = await ask(useVisit(), listGroups, WHOLE_LIST);
  return (
    <>
      <div class="columns">
        <Field name="email" label="Email address" type="email" value={person?.email} required={!person} />
        <Field name="name" label="Name" value={person?.name} placeholder="Optional" />
      </div>
      <Select name="role" label="Role" options={ROLES} value={person?.role} />
      {groups.length > 0 && (
        <fieldset>
          <legend>Groups</legend>
          <input type="hidden" name="groups" value="" />
          <div class="columns">
            {groups.map(({ name, grants }) => (
              <Choice
                name="groups"
                value={name}
                label={name}
                hint={grants.join(", ")}
                checked={person?.groups.includes(name)}
              />
            ))}
          </div>
        </fieldset>
      )}
      <GrantEditor held={person?.grants} />
    </>
  );
}

export const invitationForm: View = () => (
  <Page
    title="Invite someone"
    lead="They get a mail with the MCP address, and sign in with this email address."
    parent={parent}
    narrow
  >
    <Card>
      <Form action="/people/_new">
        <PersonFields />
        <Submit label="Send invitation" cancel="/people" />
      </Form>
    </Card>
  </Page>
);

export const personPage: View = async (visit) => {
  const person = await ask(visit, getUser, { user_id: visit.req.param("user_id") });
  const home = path`/people/${person.id}`;
  const actions = (
    <>
      <a class="button" href={withQuery(FEED, { user_id: person.id })}>
        Calls
      </a>
      {person.email && !person.signed_in_at && <Action action={`${home}/invite`} label="Invite again" />}
      <Confirm action={`${home}/remove`} label="Remove" question={`Remove ${nameOf(person)}?`}>
        Their keys, clients, sessions and upstream accounts end at once. Their calls stay in the audit.
      </Confirm>
    </>
  );
  return (
    <Page title={nameOf(person)} parent={parent} actions={actions} narrow>
      <Card>
        <Form action={home}>
          <PersonFields person={person} />
          <Submit label="Save" cancel="/people" />
        </Form>
      </Card>
      <ConnectedClients page={home} userId={person.id}>
        A client appears here when this person signs in from it.
      </ConnectedClients>
    </Page>
  );
};
