import { Hono } from "hono";
import { getMcpUrl } from "../../../core/instance/operations.ts";
import { show, type View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, type Console, type Section } from "../visit.ts";
import { ConnectedClients, disconnectFrom } from "./clients.tsx";
import { SetUp } from "./snippets.tsx";

const setUpPage: View = async (visit) => {
  const { url } = await ask(visit, getMcpUrl);
  const lead = (
    <>
      The client sends you here to sign in. For one that cannot, <a href="/keys/_new">make a key</a>.
    </>
  );
  return (
    <Page title="Connect a client" lead="One address gives any MCP client all of your tools." narrow>
      <Card title="Your MCP address" lead={lead}>
        <Code label="the MCP address" text={url} />
        <SetUp url={url} />
      </Card>
      <ConnectedClients page="/connect">
        Each client that you sign in from is listed here, and can be disconnected.
      </ConnectedClients>
    </Page>
  );
};

export const setUp: Section = {
  label: "Connect a client",
  path: "/connect",
  icon: "plug",
  routes: new Hono<Console>()
    .get("/", show(setUpPage))
    .post("/clients/:id/disconnect", disconnectFrom(setUpPage)),
};
