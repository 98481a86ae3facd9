import type { Caller } from "../../core/calls/caller.ts";
import type { Asker, AuthorizationRequest } from "../../core/oauth/authorize.ts";
import { publisherOf } from "../../core/oauth/clients.ts";
import { destinationOf, isLoopback } from "../../core/oauth/redirects.ts";
import { WorkspaceChoice } from "../console/sign-in/pages.tsx";
import { Bare } from "../console/ui/document.tsx";
import { Notice } from "../console/ui/feedback.tsx";
import { Form } from "../console/ui/form.tsx";
import { Facts } from "../console/ui/table.tsx";
import { withQuery } from "../console/visit.ts";

interface ConsentProps {
  request: AuthorizationRequest;
  /** The page's own path and query, which carry the request through the post. */
  here: string;
  signedInAs: Caller;
  /** Who the person is in each workspace that the request can mean. */
  choices: Caller[];
}

function SwitchAccount({ here, signedInAs }: Pick<ConsentProps, "here" | "signedInAs">) {
  return (
    <form class="row" method="post" action={withQuery("/sign-out", { next: here })}>
      <small>Signed in as {signedInAs.user.name}</small>
      <button type="submit" class="button small quiet">
        Switch account
      </button>
    </form>
  );
}

export function ConsentPage({ request, here, signedInAs, choices }: ConsentProps) {
  const { client, redirectUri, audience } = request;
  const { name } = client.profile;
  const publisher = publisherOf(client.id);
  const destination = destinationOf(redirectUri);
  const reach = audience.server
    ? `the tools of ${audience.server} that you hold`
    : "all the tools that you hold";
  const facts = {
    "Published by": publisher ?? "Unverified: the client chose its own name",
    "Returns you to": isLoopback(redirectUri) ? `${destination}, a program on this computer` : destination,
    Workspace: choices.length === 1 && choices[0]?.workspace.name,
  };
  return (
    <Bare
      title={`Connect ${name}?`}
      lead={`It will be able to use ${reach}, in your name, until you disconnect it.`}
    >
      <Facts facts={facts} />
      <Notice tone={publisher ? "info" : "warn"}>Approve only if you started this yourself, just now.</Notice>
      <Form action={here}>
        <WorkspaceChoice choices={choices} current={signedInAs} />
        <div class="row">
          <button type="submit" name="decision" value="approve" class="button primary">
            Approve
          </button>
          <button type="submit" name="decision" value="deny" class="button">
            Deny
          </button>
        </div>
      </Form>
      <SwitchAccount here={here} signedInAs={signedInAs} />
    </Bare>
  );
}

/** It reads the same for a workspace that does not exist. */
export function OutsiderPage({ request, here, signedInAs }: Omit<ConsentProps, "choices">) {
  return (
    <Bare title="Not your workspace">
      <Notice tone="bad">
        You are not in a workspace "{request.audience.workspace}". Check the address in your client, or ask an
        admin to invite you.
      </Notice>
      <SwitchAccount here={here} signedInAs={signedInAs} />
    </Bare>
  );
}

interface ReturnProps {
  title: string;
  lead: string;
  asker: Asker;
  url: string;
}

export function ReturnPage({ title, lead, asker, url }: ReturnProps) {
  return (
    <Bare title={title} lead={lead}>
      <a class="button primary" href={url}>
        Return to {destinationOf(asker.redirectUri)}
      </a>
    </Bare>
  );
}
