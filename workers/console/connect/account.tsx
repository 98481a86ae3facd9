import { Hono } from "hono";
import type { getConnection } from "../../../core/connections/operations.ts";
import { connectServer, disconnectServer } from "../../../core/connections/operations.ts";
import { goTo, submit, type View } from "../handlers.ts";
import { Badge, type Tone } from "../ui/feedback.tsx";
import { Action, Confirm } from "../ui/form.tsx";
import { ask, type Console, type Output, path, useVisit } from "../visit.ts";

export type Account = Pick<Output<typeof getConnection>, "server" | "personal" | "status" | "reason">;

const STATUS: Record<Account["status"], [Tone, string]> = {
  connected: ["good", "Connected"],
  needs_reconnect: ["warn", "Needs reconnecting"],
  not_connected: ["plain", "Not connected"],
};

export function AccountStatus({ account: { status, reason } }: { account: Account }) {
  const [tone, label] = STATUS[status];
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      {reason && <small>{reason}</small>}
    </>
  );
}

/** Connect, Reconnect and Disconnect, which post to `accountRoutes` under `base`. Their page needs `formsLeave`. */
export function AccountActions({
  account: { server, personal, status },
  base,
}: {
  account: Account;
  base: string;
}) {
  const { workspace } = useVisit().var.context.caller;
  const label = status === "not_connected" ? "Connect" : "Reconnect";
  const look = status === "connected" ? "small" : "small primary";
  return (
    <>
      {personal === "token" ? (
        <a class={`button ${look}`} href={path`/connect/${workspace.name}/${server}`}>
          {label}
        </a>
      ) : (
        <Action action={base + path`/${server}/connect`} label={label} look={look} />
      )}
      {status !== "not_connected" && (
        <Confirm
          action={base + path`/${server}/disconnect`}
          label="Disconnect"
          look="small"
          question={`Disconnect ${server}?`}
        >
          {personal ? "Your" : "Everyone’s"} calls to it fail until it is connected again. The grants stay.
        </Confirm>
      )}
    </>
  );
}

export function accountRoutes(view: View, pageOf: (server: string) => string): Hono<Console> {
  const connect = submit(view, async (visit) => {
    const { name = "" } = visit.req.param();
    const { authorization_url } = await ask(visit, connectServer, { name, return_to: pageOf(name) });
    return goTo(visit, authorization_url);
  });
  const disconnect = submit(view, async (visit) => {
    const { name = "" } = visit.req.param();
    await ask(visit, disconnectServer, { name });
    return goTo(visit, pageOf(name), `Disconnected ${name}.`);
  });
  return new Hono<Console>().post("/:name/connect", connect).post("/:name/disconnect", disconnect);
}
