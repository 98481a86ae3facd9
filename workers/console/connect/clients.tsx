import type { PropsWithChildren } from "hono/jsx";
import { disconnectClient, listConnectedClients } from "../../../core/oauth/operations.ts";
import { goTo, submit, type View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Confirm } from "../ui/form.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Output, path, useVisit, WHOLE_LIST } from "../visit.ts";

const columns = (page: string): Column<Output<typeof listConnectedClients>["clients"][number]>[] => [
  {
    label: "Client",
    cell: ({ client_name, publisher }) => (
      <>
        <strong>{client_name}</strong>
        <small>{publisher ?? "Unverified name"}</small>
      </>
    ),
  },
  { label: "Connected", cell: ({ connected_at }) => <When at={connected_at} /> },
  { label: "Last used", cell: ({ last_used_at }) => <When at={last_used_at} /> },
  {
    label: "Actions",
    kind: "actions",
    cell: ({ id, client_name }) => (
      <Confirm
        action={page + path`/clients/${id}/disconnect`}
        label="Disconnect"
        look="small"
        question={`Disconnect ${client_name}?`}
      >
        Its next call is refused, until it signs in again.
      </Confirm>
    ),
  },
];

/** The clients that are signed in as someone: by default, as the visitor. */
export async function ConnectedClients({
  page,
  userId,
  children,
}: PropsWithChildren<{ page: string; userId?: string }>) {
  const { clients } = await ask(useVisit(), listConnectedClients, { ...WHOLE_LIST, user_id: userId });
  return (
    <>
      <h2>Connected clients</h2>
      <Table
        rows={clients}
        columns={columns(page)}
        empty={
          <Empty icon="plug" title="No client is connected">
            {children}
          </Empty>
        }
      />
    </>
  );
}

/** Handles `<page>/clients/:id/disconnect`. */
export const disconnectFrom = (page: View) =>
  submit(page, async (visit) => {
    await ask(visit, disconnectClient, { id: visit.req.param("id") });
    return goTo(visit, visit.req.path.replace(/\/clients\/.*/, ""), "Disconnected the client.");
  });
