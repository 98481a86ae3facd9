import { Hono } from "hono";
import { getMcpUrl } from "../../../core/instance/operations.ts";
import {
  createRunner,
  deleteRunner,
  listRunners,
  replaceRunnerToken,
} from "../../../core/runners/operations.ts";
import { inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { render } from "../render.tsx";
import { Code } from "../ui/code.tsx";
import { Empty, Notice } from "../ui/feedback.tsx";
import { Field } from "../ui/fields.tsx";
import { When } from "../ui/figures.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { AddLink } from "../ui/links.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Console, path, type Section } from "../visit.ts";
import { Abilities, Connection, RUNNERS, type Runner, runnerDetail } from "./detail.tsx";

const EXAMPLE = `servers:
  files:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", /srv/docs]`;

const COLUMNS: Column<Runner>[] = [
  {
    label: "Runner",
    cell: ({ name, offer }) => (
      <>
        <a href={path`/runners/${name}`}>{name}</a>
        <small>{offer?.hostname}</small>
      </>
    ),
  },
  { label: "Status", cell: (runner) => <Connection runner={runner} /> },
  { label: "Offers", cell: (runner) => <Abilities runner={runner} /> },
  { label: "Last connected", cell: ({ connected_at }) => <When at={connected_at} /> },
];

const runnerList: View = async (visit) => {
  const { runners } = await ask(visit, listRunners);
  const add = <AddLink href="/runners/_new" label="Add runner" />;
  return (
    <Page
      title="Runners"
      lead="Machines that lend this workspace their programs and network."
      actions={runners.length > 0 && add}
    >
      <Table
        rows={runners}
        columns={COLUMNS}
        empty={
          <Empty icon="chip" title="No runners yet" action={add}>
            A runner hosts stdio and private servers, Claude Code agents, sandboxes and browsers. It needs no
            open port.
          </Empty>
        }
      />
    </Page>
  );
};

const runnerForm: View = () => (
  <Page title="Add a runner" parent={RUNNERS} narrow>
    <Card>
      <Form action="/runners/_new">
        <Field
          name="name"
          label="Name"
          required
          placeholder="build-machine"
          hint="It cannot be changed later."
        />
        <Submit label="Add runner" cancel="/runners" />
      </Form>
    </Card>
  </Page>
);

/** The token is in the answer to the post and nowhere else. */
const showToken = (operation: typeof createRunner | typeof replaceRunnerToken, view: View) =>
  submit(view, async (visit, form) => {
    const { origin } = new URL((await ask(visit, getMcpUrl)).url);
    const { name, token } = await ask(visit, operation, inputOf(visit, operation, form));
    const home = path`/runners/${name}`;
    return render(
      visit,
      <Page title={`Start ${name}`} parent={{ label: name, path: home }} narrow>
        <div class="card stack" data-address={home}>
          <Notice tone="warn">
            Copy the token now. Patchbay keeps only its digest, and cannot show it again.
          </Notice>
          <Code label="the token" text={token} />
        </div>
        <Card title="On its machine" lead="List what it offers in runner.yaml, then start it.">
          <Code label="the config file" text={EXAMPLE} />
          <Code
            label="the command"
            text={`PATCHBAY_RUNNER_TOKEN=${token} \\\n  patchbay runner --url ${origin}`}
          />
        </Card>
      </Page>,
    );
  });

export const runners: Section = {
  ...RUNNERS,
  icon: "chip",
  needs: listRunners,
  routes: new Hono<Console>()
    .get("/", show(runnerList))
    .get("/_new", show(runnerForm))
    .post("/_new", showToken(createRunner, runnerForm))
    .get("/:name", show(runnerDetail))
    .post("/:name/token", showToken(replaceRunnerToken, runnerDetail))
    .post(
      "/:name/remove",
      submitTo(deleteRunner, runnerDetail, (_, { req }) => ["/runners", `Removed ${req.param("name")}.`]),
    ),
};
