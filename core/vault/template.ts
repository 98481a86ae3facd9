import { Failure } from "../failure.ts";
import { headerNameProblem } from "../upstream/headers.ts";

const PLACEHOLDER = /\{(?:base64:([\w-]+):([\w-]+)|([\w-]+))\}/g;

function linesOf(template: string): [name: string, value: string][] {
  return template
    .split(/\r\n|[\r\n]/)
    .filter((line) => line.trim())
    .map((line) => {
      const [name = "", ...value] = line.split(":");
      return [name.trim(), value.join(":").trim()];
    });
}

/** What is wrong with a header template: one `Name: value` a line, with `{field}` and `{base64:a:b}` in the values. */
export function templateProblem(template: string): string | undefined {
  for (const [index, [name, value]] of linesOf(template).entries()) {
    const problem = value ? headerNameProblem(name) : 'write it as "Name: value"';
    if (problem) return `Header ${index + 1}: ${problem}`;
    if (/[{}]|[^ -~]/.test(value.replace(PLACEHOLDER, ""))) {
      return `Header ${index + 1}: a value can hold plain ASCII, {field} and {base64:a:b}`;
    }
  }
  return undefined;
}

export function fieldsInTemplate(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].flatMap(([, ...names]) => names.filter(Boolean));
}

/** Fills a template in. `encoded` lists the base64 texts that it made, which are as secret as their parts. */
export function fillTemplate(
  template: string,
  fields: Record<string, string>,
): { headers: Record<string, string>; encoded: string[] } {
  const field = (name: string): string => {
    if (Object.hasOwn(fields, name)) return fields[name] as string;
    throw new Failure(
      "credential_unusable",
      `The header template needs the field "${name}". Add it to the credential.`,
    );
  };
  const encoded: string[] = [];
  const fill = (_match: string, left: string, right: string, plain?: string): string => {
    if (plain) return field(plain);
    const text = Buffer.from(`${field(left)}:${field(right)}`).toString("base64");
    encoded.push(text);
    return text;
  };
  const headers = linesOf(template).map(([name, value]) => [
    name.toLowerCase(),
    value.replace(PLACEHOLDER, fill),
  ]);
  return { headers: Object.fromEntries(headers), encoded };
}
