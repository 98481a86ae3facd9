import { listUsers } from "../../../core/access/user-operations.ts";
import { RECOVERABLE_DAYS } from "../../../core/lifecycle/purge.ts";
import { nameOf } from "../access/person.tsx";
import { Field, Select } from "../ui/fields.tsx";
import { Action, Confirm, Form } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, useVisit, WHOLE_LIST } from "../visit.ts";
import { type Agent, homeOf } from "./frame.tsx";

const button = (label: string) => (
  <button type="submit" class="button">
    {label}
  </button>
);

export function StartOrStop({ agent }: { agent: Agent }) {
  const home = homeOf(agent.name);
  if (agent.status === "stopped") return <Action action={`${home}/start`} label="Start" look="primary" />;
  return (
    <Confirm action={`${home}/stop`} label="Stop" question={`Stop ${agent.name}?`}>
      Its unfinished executions are cancelled, and it takes no work until it is started.
    </Confirm>
  );
}

export async function Owner({ agent }: { agent: Agent }) {
  const { users } = await ask(useVisit(), listUsers, WHOLE_LIST);
  return (
    <Card
      title="Owner"
      lead="It holds no more than its owner, and uses their connected accounts. A change ends its keys."
    >
      <Form action={`${homeOf(agent.name)}/settings/owner`}>
        <Select
          name="user_id"
          label="Belongs to"
          value={agent.owner_id}
          options={users.map((person) => [person.id, nameOf(person)])}
          beside={button("Change owner")}
        />
      </Form>
    </Card>
  );
}

export function RenameOrDelete({ agent }: { agent: Agent }) {
  const settings = `${homeOf(agent.name)}/settings`;
  const remove = (
    <Confirm action={`${settings}/delete`} label="Delete" question={`Delete ${agent.name}?`}>
      Its work is cancelled and its keys end.{" "}
      {!agent.ephemeral && `You can recover it for ${RECOVERABLE_DAYS} days.`}
    </Confirm>
  );
  return (
    <Card title="Rename or delete" lead="After a rename, callers must use the new name." actions={remove}>
      <Form action={`${settings}/rename`}>
        <Field name="new_name" label="Name" required value={agent.name} beside={button("Rename")} />
      </Form>
    </Card>
  );
}
