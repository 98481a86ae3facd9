import { importServers } from "../../../core/import/operation.ts";
import { submit } from "../handlers.ts";
import { render } from "../render.tsx";
import { Badge, Empty } from "../ui/feedback.tsx";
import { countOf } from "../ui/figures.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { TextFileFields, textIn } from "../ui/text-file.tsx";
import { ask, type Output, path } from "../visit.ts";

type Outcome = Output<typeof importServers>["servers"][number];

const parent = { label: "Servers", path: "/servers" };
const EXAMPLE = '{\n  "mcpServers": {\n    "docs": { "url": "https://mcp.example.com/mcp" }\n  }\n}';
const TONES = { imported: "good", unchanged: "plain", skipped: "warn" } as const;

function Details({ health, tool_count = 0, reason, credential, unfilled = [], notes = [] }: Outcome) {
  return (
    <>
      {health === "up" && countOf(tool_count, "tool")}
      {credential && unfilled.length > 0 ? (
        <a href={path`/credentials/${credential}`}>Fill in {credential}</a>
      ) : (
        reason
      )}
      {notes.map((note) => (
        <small>{note}</small>
      ))}
    </>
  );
}

const COLUMNS: Column<Outcome>[] = [
  {
    label: "Server",
    cell: ({ entry, name, status }) =>
      status === "skipped" ? entry : <a href={path`/servers/${name}`}>{name}</a>,
  },
  { label: "Result", cell: ({ status }) => <Badge tone={TONES[status]}>{status}</Badge> },
  { label: "Details", cell: (outcome) => <Details {...outcome} /> },
];

export const importForm = () => (
  <Page
    title="Import servers"
    lead="Secrets in the file go to the vault. Servers that you already have stay as they are."
    parent={parent}
    narrow
  >
    <Card>
      <Form action="/servers/_import" files>
        <TextFileFields
          hint="A .mcp.json, or the file of Claude Desktop, Cursor or VS Code."
          example={EXAMPLE}
        />
        <Submit label="Import" cancel="/servers" />
      </Form>
    </Card>
  </Page>
);

export const runImport = submit(importForm, async (visit, form) => {
  const content = await textIn(form);
  // The text can hold secrets, so a refusal does not show it again.
  form.delete("content");
  const { servers } = await ask(visit, importServers, { content });
  return render(
    visit,
    <Page title="Import" parent={parent}>
      <Table
        rows={servers}
        columns={COLUMNS}
        empty={<Empty icon="server" title="The file lists no servers" />}
      />
    </Page>,
  );
});
