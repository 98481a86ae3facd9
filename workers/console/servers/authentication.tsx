import { invalidField } from "../../../core/failure.ts";
import { listCredentials } from "../../../core/vault/operations.ts";
import { Choice, Field, Select } from "../ui/fields.tsx";
import { ask, useVisit, WHOLE_LIST } from "../visit.ts";
import type { Server } from "./health.tsx";

function kindOf(server?: Server): string {
  if (server?.credential) return "credential";
  return server?.personal === "token" ? "token" : server?.connection ? "oauth" : "none";
}

export async function Authentication({ server }: { server?: Server }) {
  const { credentials } = await ask(useVisit(), listCredentials, WHOLE_LIST);
  // An instance server can name a credential that this workspace does not hold.
  const names = new Set([...credentials.map(({ name }) => name), server?.credential ?? []].flat());
  const kind = (value: string, label: string, hint?: string) => (
    <Choice
      type="radio"
      name="authentication"
      {...{ value, label, hint }}
      checked={kindOf(server) === value}
    />
  );
  const { oauth } = server ?? {};
  return (
    <fieldset class="choices">
      <legend>Authentication</legend>
      {kind("none", "None")}
      {kind("credential", "A stored credential", "Added to every request, and never shown to callers.")}
      <div class="revealed">
        <Select
          name="credential"
          label="Credential"
          value={server?.credential}
          options={[["", "Choose one"], ...names]}
          hint={<a href="/credentials/_new">Store a new one</a>}
        />
      </div>
      {kind("oauth", "OAuth", "Someone signs in at the server, and Patchbay keeps the tokens fresh.")}
      <div class="revealed stack">
        <Select
          name="personal"
          label="Whose account"
          value={server ? server.personal : "oauth"}
          options={[
            ["oauth", "Each person’s own"],
            ["", "One that the workspace shares"],
          ]}
        />
        <div class="columns">
          <Field
            name="oauth.client_id"
            label="Client id"
            value={oauth?.client_id}
            hint="Only if the server does not let clients register."
          />
          <Field
            name="oauth.client_secret"
            label="Client secret"
            type="password"
            autocomplete="new-password"
            hint={
              oauth?.has_client_secret ? "Leave it empty to keep the stored one." : "If the client has one."
            }
          />
        </div>
        <Field
          name="oauth.scopes"
          label="Scopes"
          value={oauth?.scopes?.join(" ")}
          placeholder="Those that the server advertises"
        />
      </div>
      {kind("token", "Each person’s own token", "Everyone enters theirs under Your accounts.")}
    </fieldset>
  );
}

/** The input that the chosen kind amounts to. What was typed under another kind is cleared. */
export function authenticationOf(form: FormData, before?: Server): object {
  const text = (name: string): string | undefined => String(form.get(name) ?? "").trim() || undefined;
  const cleared = { credential: null, personal: null, oauth: null };
  switch (text("authentication")) {
    case "credential":
      if (!text("credential")) throw invalidField("credential", "Choose a credential");
      return { ...cleared, credential: text("credential") };
    case "oauth": {
      const oauth = {
        client_id: text("oauth.client_id"),
        client_secret: text("oauth.client_secret"),
        scopes: text("oauth.scopes")?.split(/\s+/),
        resource: before?.oauth?.resource,
      };
      return { ...cleared, personal: text("personal") ?? null, oauth };
    }
    case "token":
      return { ...cleared, personal: "token" };
    default:
      return cleared;
  }
}
