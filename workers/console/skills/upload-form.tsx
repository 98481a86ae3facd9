import { textOf } from "../../../core/folders/folder.ts";
import { Field, TextArea } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { chosenFile } from "../ui/text-file.tsx";

const EXAMPLE = "---\nname: release-notes\ndescription: Write release notes from merged changes.\n---\n";

export async function skillIn(form: FormData): Promise<object> {
  const file = chosenFile(form);
  if (!file) return { content: String(form.get("content") ?? "").replaceAll("\r\n", "\n") };
  return /\.md$/i.test(file.name)
    ? { content: textOf(await file.bytes(), file.name) }
    : { archive_base64: (await file.bytes()).toBase64() };
}

export function SkillForm({ action, cancel }: { action: string; cancel?: string }) {
  return (
    <Form action={action} files>
      <Field
        name="file"
        type="file"
        label="File"
        hint="A SKILL.md, or its folder as a zip or tar. Up to 1 MB."
      />
      <TextArea name="content" label="Or the text of SKILL.md" rows={8} placeholder={EXAMPLE} />
      <Submit label="Upload skill" cancel={cancel} />
    </Form>
  );
}
