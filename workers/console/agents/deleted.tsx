import { listDeletedAgents } from "../../../core/lifecycle/recovery-operations.ts";
import type { View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { Field } from "../ui/fields.tsx";
import { When } from "../ui/figures.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { ask, type Output, path } from "../visit.ts";
import { AGENTS } from "./frame.tsx";

const COLUMNS: Column<Output<typeof listDeletedAgents>["agents"][number]>[] = [
  { label: "Agent", cell: ({ name }) => <strong>{name}</strong> },
  { label: "Deleted", cell: ({ deleted_at }) => <When at={deleted_at} /> },
  { label: "Erased", cell: ({ purge_at }) => <When at={purge_at} /> },
  {
    label: "Actions",
    kind: "actions",
    cell: ({ id, name }) => (
      <Form action={path`/agents/_deleted/${id}/recover`}>
        <Field
          name="new_name"
          label="Recover as"
          value={name}
          beside={
            <button type="submit" class="button">
              Recover
            </button>
          }
        />
      </Form>
    ),
  },
];

export const deletedList: View = async (visit) => {
  const { agents, next_cursor } = await ask(visit, listDeletedAgents, { cursor: visit.req.query("cursor") });
  return (
    <Page title="Deleted agents" parent={AGENTS} lead="A recovered agent is stopped, and has no keys.">
      <Table
        rows={agents}
        columns={COLUMNS}
        empty={<Empty icon="bolt" title="There is nothing to recover" />}
      />
      <Paging path="/agents/_deleted" next={next_cursor} />
    </Page>
  );
};
