import { getServer } from "../../../core/registry/inspection-operations.ts";
import { approveTools, listPendingTools, listToolChanges } from "../../../core/registry/pin-operations.ts";
import { goTo, submit, type View } from "../handlers.ts";
import { Diff } from "../ui/diff.tsx";
import { Badge, Empty, Notice } from "../ui/feedback.tsx";
import { countOf, When } from "../ui/figures.tsx";
import { Action } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Paging } from "../ui/table.tsx";
import { ask, type Output, path } from "../visit.ts";

type Pending = Output<typeof listPendingTools>;

const HISTORY_PAGE = 20;
const KINDS = { added: "Added", changed: "Changed", removed: "Removed" };

export const changesOf = (name: string): string => path`/servers/${name}/changes`;

/** The button posts the versions on the page, so it approves nothing that arrived later. */
function Approve({ server, tools, label }: { server: string; tools: Pending["tools"]; label: string }) {
  const versions = tools.map(({ version }) => version).join();
  return <Action action={changesOf(server)} values={{ versions }} label={label} look="primary" />;
}

function Held({ server, tools, next_cursor }: Pending & { server: string }) {
  return (
    <>
      <div class="row spread">
        <h2>
          Waiting for approval <Badge tone="warn">{tools.length}</Badge>
        </h2>
        {tools.length > 1 && (
          <Approve server={server} tools={tools} label={`Approve these ${tools.length}`} />
        )}
      </div>
      {next_cursor && <Notice>More are waiting. They appear here once these are approved.</Notice>}
      {tools.map((tool) => (
        <Card
          title={tool.name}
          lead={
            tool.kind === "added"
              ? "New. Nobody can list or call it yet."
              : "Compared with the version last approved."
          }
          actions={<Approve server={server} tools={[tool]} label="Approve" />}
        >
          <Diff text={tool.diff} />
        </Card>
      ))}
    </>
  );
}

export const toolChanges: View = async (visit) => {
  const [{ name, pinned }, pending, { changes, next_cursor }] = await Promise.all([
    ask(visit, getServer, visit.req.param()),
    ask(visit, listPendingTools, visit.req.param()),
    ask(visit, listToolChanges, {
      ...visit.req.param(),
      limit: HISTORY_PAGE,
      cursor: visit.req.query("cursor"),
    }),
  ]);
  return (
    <Page
      title="Tool changes"
      parent={{ label: name, path: path`/servers/${name}` }}
      badge={pinned && <Badge tone="info">Pinned</Badge>}
      lead={
        pinned
          ? "New and changed tools are held until an admin approves them."
          : "Changes reach callers at once. Pin the server in its settings to review them first."
      }
    >
      {pending.tools.length > 0 && <Held server={name} {...pending} />}
      <h2>History</h2>
      {changes.map(({ tool, kind, at, diff }) => (
        <Card
          title={tool}
          lead={
            <>
              {KINDS[kind]} <When at={at} />
            </>
          }
        >
          <Diff text={diff} />
        </Card>
      ))}
      {changes.length === 0 && (
        <Card>
          <Empty icon="list" title="No changes yet">
            Whatever a sync finds to differ in a tool appears here.
          </Empty>
        </Card>
      )}
      <Paging path={changesOf(name)} next={next_cursor} />
    </Page>
  );
};

export const approveVersions = submit(toolChanges, async (visit, form) => {
  const versions = String(form.get("versions")).split(",");
  const { approved } = await ask(visit, approveTools, { ...visit.req.param(), versions });
  return goTo(visit, visit.req.path, `Approved ${countOf(approved.length, "tool")}.`);
});
