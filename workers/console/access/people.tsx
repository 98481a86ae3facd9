import { Hono } from "hono";
import { inviteUser, resendInvitation } from "../../../core/access/invitation-operations.ts";
import { editUser, getUser, listUsers, removeUser } from "../../../core/access/user-operations.ts";
import { disconnectFrom } from "../connect/clients.tsx";
import { goTo, inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { AddLink } from "../ui/links.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { ask, type Console, path, type Section } from "../visit.ts";
import { changedGrants, Grants, grantsOf } from "./grant-editor.tsx";
import { invitationForm, nameOf, type Person, personPage } from "./person.tsx";

const COLUMNS: Column<Person>[] = [
  {
    label: "Person",
    cell: (person) => (
      <>
        <a href={path`/people/${person.id}`}>{nameOf(person)}</a>
        {person.name && <small>{person.email}</small>}
      </>
    ),
  },
  { label: "Role", cell: ({ role }) => <Badge tone={role === "member" ? "plain" : "info"}>{role}</Badge> },
  { label: "Groups", cell: ({ groups }) => groups.join(", ") },
  {
    label: "Own grants",
    cell: ({ role, grants }) => (role === "member" ? <Grants grants={grants} /> : "Every tool"),
  },
  {
    label: "Signed in",
    cell: ({ signed_in_at, invited_at }) =>
      invited_at && !signed_in_at ? <Badge tone="warn">Invited</Badge> : <When at={signed_in_at} />,
  },
];

const peopleList: View = async (visit) => {
  const { users, next_cursor } = await ask(visit, listUsers, { cursor: visit.req.query("cursor") });
  return (
    <Page
      title="People"
      lead="Who can sign in, and which tools they hold."
      actions={<AddLink href="/people/_new" label="Invite" />}
    >
      <Table
        rows={users}
        columns={COLUMNS}
        empty={
          <Empty icon="person" title="Nobody yet">
            Invite an owner, who can then invite the rest.
          </Empty>
        }
      />
      <Paging path="/people" next={next_cursor} />
    </Page>
  );
};

const invite = submit(invitationForm, async (visit, form) => {
  const input = { ...inputOf(visit, inviteUser, form), grants: await grantsOf(visit, form) };
  const { email, mail_error } = await ask(visit, inviteUser, input);
  if (mail_error)
    return goTo(visit, "/people", `Added ${email}, but no mail was sent. ${mail_error}`, "warn");
  return goTo(visit, "/people", `Invited ${email}.`);
});

const save = submit(personPage, async (visit, form) => {
  const before = await ask(visit, getUser, visit.req.param());
  const { grants: _, ...changes } = inputOf(visit, editUser, form);
  const person = await ask(visit, editUser, {
    ...changes,
    ...(await changedGrants(visit, form, before.grants)),
  });
  return goTo(visit, "/people", `Saved ${nameOf(person)}.`);
});

export const people: Section = {
  label: "People",
  path: "/people",
  icon: "person",
  group: "Access",
  needs: listUsers,
  routes: new Hono<Console>()
    .get("/", show(peopleList))
    .get("/_new", show(invitationForm))
    .post("/_new", invite)
    .get("/:user_id", show(personPage))
    .post("/:user_id", save)
    .post(
      "/:user_id/invite",
      submitTo(resendInvitation, personPage, ({ email }) => ["/people", `Invited ${email} again.`]),
    )
    .post(
      "/:user_id/remove",
      submitTo(removeUser, personPage, () => ["/people", "Removed. Their next call is refused."]),
    )
    .post("/:user_id/clients/:id/disconnect", disconnectFrom(personPage)),
};
