// What the pages of rules and of limits have in common.
import { Hono } from "hono";
import type { Child } from "hono/jsx";
import type { Operation } from "../../../core/calls/operation.ts";
import { goTo, inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { Badge } from "../ui/feedback.tsx";
import { Checkbox, Field, TextArea } from "../ui/fields.tsx";
import { Confirm } from "../ui/form.tsx";
import { ask, type Console, path } from "../visit.ts";

interface Restriction {
  name: string;
  description: string | null;
  enabled: boolean;
  tools: string[];
  callers: string[];
}

export function NameCell({ base, restriction }: { base: string; restriction: Restriction }) {
  const { name, enabled, description } = restriction;
  return (
    <>
      <a href={base + path`/${name}`}>
        <strong>{name}</strong>
      </a>{" "}
      {!enabled && <Badge>Off</Badge>}
      {description && <p class="muted">{description}</p>}
    </>
  );
}

export function Names({ names, otherwise }: { names: string[]; otherwise: string }) {
  return names.length > 0 ? <code>{names.join(", ")}</code> : <span class="muted">{otherwise}</span>;
}

export function Delete({ base, name, children }: { base: string; name: string; children: Child }) {
  return (
    <Confirm action={base + path`/${name}/delete`} label="Delete" question={`Delete ${name}?`}>
      {children}
    </Confirm>
  );
}

/** The fields that rules and limits share, around those of their own. */
export function RestrictionFields(props: { saved?: Restriction; toolsHint: string; children: Child }) {
  const { saved, toolsHint, children } = props;
  return (
    <>
      {!saved && <Field name="name" label="Name" required hint="Lower-case letters, digits and hyphens." />}
      <TextArea
        name="tools"
        label="Tools"
        rows={2}
        value={saved?.tools.join("\n")}
        placeholder="github@merge_pull_request+delete_branch"
        hint={`One a line, written as grants are. ${toolsHint}`}
      />
      <TextArea
        name="callers"
        label="Callers"
        rows={2}
        value={saved?.callers.join("\n")}
        hint="One a line: person:<email>, group:<name>, key:<id>, agent:<name> or agent:*. Empty means everyone."
      />
      {children}
      <Field
        name="description"
        label="Description"
        value={saved?.description}
        hint="Shown to those whom it stops."
      />
      <Checkbox name="enabled" label="Enabled" checked={saved?.enabled ?? true} />
    </>
  );
}

function linesOf(form: FormData, name: string): string[] {
  const lines = String(form.get(name) ?? "").split("\n");
  return lines.map((line) => line.trim()).filter(Boolean);
}

export function restrictionRoutes(
  base: string,
  { list, form }: Record<"list" | "form", View>,
  { create, put, remove }: Record<"create" | "put" | "remove", Operation>,
): Hono<Console> {
  const save = (operation: Operation) =>
    submit(form, async (visit, posted) => {
      const lists = { tools: linesOf(posted, "tools"), callers: linesOf(posted, "callers") };
      await ask(visit, operation, { ...inputOf(visit, operation, posted), ...lists });
      return goTo(visit, base, "Saved, and in force.");
    });
  return new Hono<Console>()
    .get("/", show(list))
    .get("/_new", show(form))
    .post("/_new", save(create))
    .get("/:name", show(form))
    .post("/:name", save(put))
    .post(
      "/:name/delete",
      submitTo(remove, list, (_, { req }) => [base, `Deleted ${req.param("name")}.`]),
    );
}
