import { Failure } from "../../../core/failure.ts";
import { getServer } from "../../../core/registry/inspection-operations.ts";
import { editTool } from "../../../core/registry/tool-operations.ts";
import { goTo, inputOf, submit, type View } from "../handlers.ts";
import { Checkbox, Field, TextArea } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, path, type Visit } from "../visit.ts";

/** The path holds the published name, since the server's own could be anything, ".." included. */
async function namedTool(visit: Visit) {
  const { name = "", published } = visit.req.param();
  const { tools } = await ask(visit, getServer, { name });
  const tool = tools.find(({ published_name }) => published_name === published);
  if (!tool) throw new Failure("not_found", `The server "${name}" has no tool "${published}".`);
  return { name, tool, home: path`/servers/${name}` };
}

export const toolForm: View = async (visit) => {
  const { name, tool, home } = await namedTool(visit);
  return (
    <Page title={`Edit ${tool.name}`} parent={{ label: name, path: home }} narrow>
      <Card>
        <Form action={home + path`/tools/${tool.published_name}`}>
          <Field
            name="alias"
            label="Name"
            value={tool.alias}
            placeholder={tool.name}
            hint={`Callers see it after "${name}__". Grants on the tool stay. Leave it empty for the server’s own.`}
          />
          <TextArea
            name="description"
            label="Description"
            rows={6}
            value={tool.description}
            hint="What a model reads when it picks a tool. Clear it to go back to the server’s own."
          />
          {(tool.group === "read" || tool.read_only_unreviewed) && (
            <Checkbox
              name="read_only"
              label="Read-only"
              checked={tool.group === "read"}
              hint={`The server says that this tool changes nothing. If you agree, ${name}@read includes it.`}
            />
          )}
          <Checkbox name="hidden" label="Hidden" checked={tool.hidden} hint="Nobody can list or call it." />
          <Submit label="Save" cancel={home} />
        </Form>
      </Card>
    </Page>
  );
};

export const saveTool = submit(toolForm, async (visit, form) => {
  const { name, tool, home } = await namedTool(visit);
  const { published: _, description, ...changes } = inputOf(visit, editTool, form);
  // Text that was left as it was must go on following the server's.
  const edited = (description ?? "") !== (tool.description ?? "").replaceAll("\r\n", "\n");
  await ask(visit, editTool, { ...changes, ...(edited && { description }), name, tool: tool.name });
  return goTo(visit, home, `Saved ${tool.name}.`);
});
