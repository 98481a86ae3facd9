import { Hono } from "hono";
import { reasonToRefuse } from "../../core/calls/perform.ts";
import { Failure } from "../../core/failure.ts";
import { clearMcpUrl, getMcpUrl, setMcpUrl } from "../../core/instance/operations.ts";
import { AgentDefaults, agentDefaultRoutes } from "./agents/workspace-settings.tsx";
import { show, submitTo, type View } from "./handlers.ts";
import { Field } from "./ui/fields.tsx";
import { Form, Submit } from "./ui/form.tsx";
import { Card, Page } from "./ui/page.tsx";
import { ask, type Console, type Section } from "./visit.ts";

const settingsPage: View = async (visit) => {
  const refusal = reasonToRefuse(visit.var.context.caller, setMcpUrl);
  if (refusal) throw new Failure("access_denied", refusal);
  const { override, auto_detected } = await ask(visit, getMcpUrl);
  return (
    <Page title="Settings" narrow>
      <Card
        title="MCP address"
        lead="The address that the set-up snippets give to clients. Change it if a proxy stands in front of Patchbay."
      >
        <Form action="/settings/mcp-url">
          <Field
            name="url"
            label="Address"
            inputmode="url"
            value={override}
            placeholder={auto_detected}
            hint={`It must end in /mcp. The default is ${auto_detected}.`}
          />
          <Submit label="Save">
            {override && (
              <button type="submit" class="button" formaction="/settings/mcp-url/clear">
                Use the default
              </button>
            )}
          </Submit>
        </Form>
      </Card>
      <AgentDefaults />
      <Card title="REST API" lead="Servers, people, keys and the audit can also be managed with a key.">
        <p>
          The routes are in the <a href="/openapi.json">OpenAPI document</a>. Mail, single sign-on and the
          audit’s retention are settings of the deployment, which docs/configuration.md lists.
        </p>
      </Card>
    </Page>
  );
};

const saved = ({ url }: { url: string }): [string, string] => ["/settings", `Clients are now given ${url}.`];

export const settings: Section = {
  label: "Settings",
  path: "/settings",
  icon: "sliders",
  group: "Manage",
  needs: setMcpUrl,
  routes: new Hono<Console>()
    .get("/", show(settingsPage))
    .route("/", agentDefaultRoutes(settingsPage))
    .post("/mcp-url", submitTo(setMcpUrl, settingsPage, saved))
    .post("/mcp-url/clear", submitTo(clearMcpUrl, settingsPage, saved)),
};
