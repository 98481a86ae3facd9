import { Hono } from "hono";
import { applyConfiguration, exportConfiguration } from "../../core/configuration/operations.ts";
import { show, submit, type View } from "./handlers.ts";
import { render } from "./render.tsx";
import { Code } from "./ui/code.tsx";
import { Badge, Empty } from "./ui/feedback.tsx";
import { Checkbox } from "./ui/fields.tsx";
import { Form, Submit } from "./ui/form.tsx";
import { Card, Page } from "./ui/page.tsx";
import { type Column, Table } from "./ui/table.tsx";
import { TextFileFields, textIn } from "./ui/text-file.tsx";
import { ask, type Console, type Output, type Section } from "./visit.ts";

const HOME = "/configuration";
const EXAMPLE = "servers:\n  - name: docs\n    url: https://mcp.example.com/mcp";
const TONES = { create: "good", update: "info", remove: "bad" } as const;

const COLUMNS: Column<Output<typeof applyConfiguration>["changes"][number]>[] = [
  { label: "Change", cell: ({ action }) => <Badge tone={TONES[action]}>{action}</Badge> },
  { label: "Of", cell: ({ kind, name }) => `${kind} ${name}` },
  {
    label: "Details",
    cell: ({ fields, note }) => (
      <>
        {fields.map(({ name, from, to }) => (
          <p>
            {name}: <code>{JSON.stringify(from)}</code> → <code>{JSON.stringify(to)}</code>
          </p>
        ))}
        {note}
      </>
    ),
  },
];

const configurationPage: View = async (visit) => {
  const { content } = await ask(visit, exportConfiguration);
  const download = (
    <a class="button" href={`${HOME}/patchbay.yaml`} download="patchbay.yaml">
      Download
    </a>
  );
  return (
    <Page
      title="Configuration"
      lead="Servers, grants, groups, agents, rules and limits in one file, to keep in Git."
    >
      <Card title="Apply a file" lead="You see what would change before anything does.">
        <Form action={HOME} files>
          <TextFileFields hint="YAML, such as the export below." example={EXAMPLE} />
          <Checkbox
            name="prune"
            label="Prune"
            hint="Remove what is missing from the lists that the file has."
          />
          <Submit label="Preview" />
        </Form>
      </Card>
      <Card title="This workspace" lead="Secrets appear by name only." actions={download}>
        <Code label="the configuration" text={content} />
      </Card>
    </Page>
  );
};

const previewOrApply = submit(configurationPage, async (visit, form) => {
  const content = await textIn(form);
  const prune = form.getAll("prune").includes("true");
  const { applied, changes } = await ask(visit, applyConfiguration, {
    content,
    prune,
    dry_run: !form.has("confirmed"),
  });
  return render(
    visit,
    <Page title={applied ? "Applied" : "Preview"} parent={{ label: "Configuration", path: HOME }}>
      <Table rows={changes} columns={COLUMNS} empty={<Empty icon="check" title="No changes" />} />
      {!applied && changes.length > 0 && (
        <Form action={HOME} files>
          {Object.entries({ content, prune, confirmed: true }).map(([name, value]) => (
            <input type="hidden" name={name} value={String(value)} />
          ))}
          <Submit label="Apply" cancel={HOME} />
        </Form>
      )}
    </Page>,
  );
});

export const configuration: Section = {
  label: "Configuration",
  path: HOME,
  icon: "terminal",
  group: "Manage",
  needs: exportConfiguration,
  routes: new Hono<Console>()
    .get("/", show(configurationPage))
    .post("/", previewOrApply)
    .get("/patchbay.yaml", async (visit) =>
      visit.text((await ask(visit, exportConfiguration)).content, 200, {
        "content-disposition": "attachment",
        "cache-control": "no-store",
      }),
    ),
};
