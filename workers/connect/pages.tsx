import type { z } from "zod";
import type { getConnection } from "../../core/connections/operations.ts";
import { Bare } from "../console/ui/document.tsx";
import { Notice } from "../console/ui/feedback.tsx";
import { Field } from "../console/ui/fields.tsx";
import { Form, Submit } from "../console/ui/form.tsx";
import { useVisit } from "../console/visit.ts";

type Account = z.input<typeof getConnection.output>;

export function ConnectPage({ account, action }: { account: Account; action: string }) {
  const { server, personal, status, reason, field_names } = account;
  const { user, workspace } = useVisit().var.context.caller;
  const lead = personal
    ? `Calls made as ${user.name} will use your own account. Nobody else's will.`
    : `Everyone in ${workspace.name} who is granted this server will use the account that you connect.`;
  return (
    <Bare title={`Connect ${server}`} lead={lead}>
      {status === "connected" && <Notice tone="good">An account is connected.</Notice>}
      {reason && <Notice tone="warn">{reason}</Notice>}
      <Form action={action}>
        {field_names.map((name) => (
          <Field name={`fields.${name}`} label={name} type="password" required />
        ))}
        <Submit label={status === "not_connected" ? "Connect" : "Reconnect"} cancel="/" />
      </Form>
    </Bare>
  );
}

/** Ends a sign-in. `server` is given if it is now connected. */
export function OutcomePage({ server, problem }: { server?: string; problem?: string | null }) {
  return (
    <Bare title={server ? `${server} is connected` : "Not connected"}>
      {problem ? (
        <Notice tone={server ? "warn" : "bad"}>{problem}</Notice>
      ) : (
        <Notice tone="good">
          Its tools are ready. Your client may need to load its list of tools again.
        </Notice>
      )}
      <a href="/">Go to the console</a>
    </Bare>
  );
}
