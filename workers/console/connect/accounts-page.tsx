import { Hono } from "hono";
import { listConnections } from "../../../core/connections/operations.ts";
import { show, type View } from "../handlers.ts";
import { render } from "../render.tsx";
import { Empty } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { ask, type Console, type Output, type Section } from "../visit.ts";
import { AccountActions, AccountStatus, accountRoutes } from "./account.tsx";

const COLUMNS: Column<Output<typeof listConnections>["connections"][number]>[] = [
  {
    label: "Server",
    cell: ({ server, description }) => (
      <>
        <strong>{server}</strong>
        <small class="clamp">{description}</small>
      </>
    ),
  },
  { label: "Status", cell: (account) => <AccountStatus account={account} /> },
  { label: "Connected", cell: ({ connected_at }) => <When at={connected_at} /> },
  {
    label: "Actions",
    kind: "actions",
    cell: (account) => <AccountActions account={account} base="/accounts" />,
  },
];

const accountsPage: View = async (visit) => {
  const { connections, next_cursor } = await ask(visit, listConnections, {
    cursor: visit.req.query("cursor"),
  });
  const page = (
    <Page
      title="Your accounts"
      lead="Some servers act as you. Your account there is used for your calls and nobody else’s."
    >
      <Table
        rows={connections}
        columns={COLUMNS}
        empty={
          <Empty icon="link" title="Nothing to connect">
            None of your servers needs an account of your own.
          </Empty>
        }
      />
      <Paging path="/accounts" next={next_cursor} />
    </Page>
  );
  return render(visit, page, { formsLeave: true });
};

export const accounts: Section = {
  label: "Your accounts",
  path: "/accounts",
  icon: "link",
  routes: new Hono<Console>().get("/", show(accountsPage)).route(
    "/",
    accountRoutes(accountsPage, () => "/accounts"),
  ),
};
