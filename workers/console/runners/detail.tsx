import { getRunner } from "../../../core/runners/operations.ts";
import { listRunnerServers } from "../../../core/runners/server-operations.ts";
import type { View } from "../handlers.ts";
import { Health } from "../servers/health.tsx";
import { Badge, Empty, Notice } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Confirm } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Facts, Table } from "../ui/table.tsx";
import { ask, type Output, path } from "../visit.ts";
import { ProcessState } from "./process.tsx";

export type Runner = Output<typeof getRunner>;

export const RUNNERS = { label: "Runners", path: "/runners" };

export function Connection({ runner: { online, offer } }: { runner: Runner }) {
  if (online) return <Badge tone="good">Connected</Badge>;
  return offer ? <Badge tone="bad">Not connected</Badge> : <Badge>Not started yet</Badge>;
}

export function Abilities({ runner }: { runner: Runner }) {
  const names = Object.keys(runner.offer?.abilities ?? {});
  return <div class="row">{names.length > 0 ? names.map((name) => <Badge>{name}</Badge>) : "Nothing"}</div>;
}

const COLUMNS: Column<Output<typeof listRunnerServers>["servers"][number]>[] = [
  {
    label: "Server",
    cell: ({ name, description }) => (
      <>
        <a href={path`/servers/${name}`}>{name}</a>
        <small>{description}</small>
      </>
    ),
  },
  {
    label: "Kind",
    cell: ({ offer }) =>
      offer ? { command: "Command", url: "Private URL" }[offer.kind] : "No longer offered",
  },
  { label: "Process", cell: ({ state }) => <ProcessState state={state} /> },
  { label: "Health", cell: (server) => <Health server={server} /> },
];

export const runnerDetail: View = async (visit) => {
  const runner = await ask(visit, getRunner, visit.req.param());
  const { name, offer } = runner;
  const { servers, not_registered } = await ask(visit, listRunnerServers, { name });
  const home = path`/runners/${name}`;
  const actions = (
    <>
      <Confirm action={`${home}/token`} label="New token" question={`Give ${name} a new token?`}>
        It is disconnected at once, and has to be started again with the new one.
      </Confirm>
      <Confirm action={`${home}/remove`} label="Remove" question={`Remove ${name}?`}>
        It is disconnected, and its servers go with every grant on them. The files on its machine stay.
      </Confirm>
    </>
  );
  return (
    <Page title={name} badge={<Connection runner={runner} />} parent={RUNNERS} actions={actions}>
      {not_registered.length > 0 && (
        <Notice tone="warn">
          Offered but not registered: {not_registered.join(", ")}. Rename any whose name another server has,
          and restart the runner.
        </Notice>
      )}
      <Card>
        <Facts
          facts={{
            Machine: offer && `${offer.hostname} (${offer.platform})`,
            Offers: <Abilities runner={runner} />,
            "Last connected": <When at={runner.connected_at} />,
          }}
        />
      </Card>
      <h2>Servers</h2>
      <Table
        rows={servers}
        columns={COLUMNS}
        empty={
          <Empty icon="server" title="No servers">
            Those under “servers” in its config file are registered when it connects.
          </Empty>
        }
      />
    </Page>
  );
};
