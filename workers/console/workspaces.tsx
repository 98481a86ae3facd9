import { Hono } from "hono";
import { createWorkspace, listWorkspaces } from "../../core/access/workspace-operations.ts";
import { show, submitTo, type View } from "./handlers.ts";
import { Badge } from "./ui/feedback.tsx";
import { Field } from "./ui/fields.tsx";
import { Action, Form } from "./ui/form.tsx";
import { Card, Page } from "./ui/page.tsx";
import { type Column, Paging, Table } from "./ui/table.tsx";
import { ask, type Console, type Output, type Section } from "./visit.ts";

const columns = (current: string): Column<Output<typeof listWorkspaces>["workspaces"][number]>[] => [
  { label: "Workspace", cell: ({ name }) => <strong>{name}</strong> },
  { label: "MCP path", cell: ({ name }) => <code>/mcp/{name}</code> },
  {
    label: "Actions",
    kind: "actions",
    cell: ({ name }) =>
      name === current ? (
        <Badge tone="good">You are here</Badge>
      ) : (
        <Action action="/sign-in/workspace" values={{ workspace: name }} label="Open" look="small" />
      ),
  },
];

const workspaceList: View = async (visit) => {
  const { workspaces, next_cursor } = await ask(visit, listWorkspaces, { cursor: visit.req.query("cursor") });
  return (
    <Page title="Workspaces" lead="Each has its own people, servers, credentials and audit." narrow>
      <Table rows={workspaces} columns={columns(visit.var.context.caller.workspace.name)} empty={null} />
      <Paging path="/workspaces" next={next_cursor} />
      <Card title="New workspace" lead="Open it afterwards to invite its first owner.">
        <Form action="/workspaces">
          <Field
            name="name"
            label="Name"
            required
            hint="It cannot be changed later."
            beside={
              <button type="submit" class="button primary">
                Create
              </button>
            }
          />
        </Form>
      </Card>
    </Page>
  );
};

export const workspaces: Section = {
  label: "Workspaces",
  path: "/workspaces",
  icon: "layers",
  group: "Manage",
  needs: listWorkspaces,
  routes: new Hono<Console>().get("/", show(workspaceList)).post(
    "/",
    submitTo(createWorkspace, workspaceList, ({ name }) => ["/workspaces", `Created ${name}.`]),
  ),
};
