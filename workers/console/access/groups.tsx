import { Hono } from "hono";
import {
  addGroupMember,
  createGroup,
  editGroup,
  getGroup,
  listGroups,
  removeGroup,
  removeGroupMember,
} from "../../../core/access/group-operations.ts";
import { goTo, inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { AddLink } from "../ui/links.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { ask, type Console, path, type Section } from "../visit.ts";
import { changedGrants, Grants, grantsOf } from "./grant-editor.tsx";
import { type Group, groupPage, newGroup } from "./group.tsx";

const COLUMNS: Column<Group>[] = [
  {
    label: "Group",
    cell: ({ id, name, description }) => (
      <>
        <a href={path`/groups/${id}`}>{name}</a>
        <small class="clamp">{description}</small>
      </>
    ),
  },
  { label: "Grants", cell: ({ grants }) => <Grants grants={grants} /> },
  { label: "Members", kind: "number", cell: ({ member_ids }) => member_ids.length },
];

const groupList: View = async (visit) => {
  const { groups, next_cursor } = await ask(visit, listGroups, { cursor: visit.req.query("cursor") });
  const add = <AddLink href="/groups/_new" label="New group" />;
  return (
    <Page
      title="Groups"
      lead="Grant tools once, to everyone who does the same work."
      actions={groups.length > 0 && add}
    >
      <Table
        rows={groups}
        columns={COLUMNS}
        empty={
          <Empty icon="group" title="No groups yet" action={add}>
            Members hold their groups’ grants beside their own.
          </Empty>
        }
      />
      <Paging path="/groups" next={next_cursor} />
    </Page>
  );
};

const create = submit(newGroup, async (visit, form) => {
  const input = { ...inputOf(visit, createGroup, form), grants: await grantsOf(visit, form) };
  const { id, name } = await ask(visit, createGroup, input);
  return goTo(visit, path`/groups/${id}`, `Created ${name}. Now add its members.`);
});

const save = submit(groupPage, async (visit, form) => {
  const before = await ask(visit, getGroup, visit.req.param());
  const { grants: _, ...changes } = inputOf(visit, editGroup, form);
  const { name } = await ask(visit, editGroup, {
    ...changes,
    ...(await changedGrants(visit, form, before.grants)),
  });
  return goTo(visit, "/groups", `Saved ${name}.`);
});

export const groups: Section = {
  label: "Groups",
  path: "/groups",
  icon: "group",
  group: "Access",
  needs: listGroups,
  routes: new Hono<Console>()
    .get("/", show(groupList))
    .get("/_new", show(newGroup))
    .post("/_new", create)
    .get("/:group_id", show(groupPage))
    .post("/:group_id", save)
    .post(
      "/:group_id/remove",
      submitTo(removeGroup, groupPage, () => ["/groups", "Removed the group."]),
    )
    .post(
      "/:group_id/members",
      submitTo(addGroupMember, groupPage, ({ id }) => [path`/groups/${id}`, "Added a member."]),
    )
    .post(
      "/:group_id/members/:user_id/remove",
      submitTo(removeGroupMember, groupPage, ({ id }) => [path`/groups/${id}`, "Took a member out."]),
    ),
};
