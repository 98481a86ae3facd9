import { invalidField } from "../../../core/failure.ts";
import { decodeFile } from "../../../core/text-file.ts";
import { Field, TextArea } from "./fields.tsx";

/** The two ways to hand in a text: as a file, or pasted. */
export function TextFileFields({ hint, example }: { hint: string; example: string }) {
  return (
    <>
      <Field name="file" type="file" label="File" hint={hint} />
      <TextArea name="content" label="Or its text" class="mono" rows={10} placeholder={example} />
    </>
  );
}

/** The file that a form's field `file` carries, if one was chosen. */
export function chosenFile(form: FormData): File | undefined {
  const file = form.get("file");
  return file instanceof File && file.name ? file : undefined;
}

export async function textIn(form: FormData): Promise<string> {
  const file = chosenFile(form);
  const text = file
    ? decodeFile(new Uint8Array(await file.arrayBuffer()))
    : String(form.get("content") ?? "");
  if (!text.trim()) throw invalidField("content", "Choose a file, or paste its text");
  return text;
}
