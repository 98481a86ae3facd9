import type { Caller } from "../../../core/calls/caller.ts";
import { canSendMail, printsMail } from "../../../core/mail/send.ts";
import { PORTAL_PATH } from "../../../core/protocol/paths.ts";
import { isLocal } from "../../../core/settings.ts";
import { CODE_MINUTES } from "../../../core/sign-in/codes.ts";
import { isOffered } from "../../../core/sign-in/methods.ts";
import { Bare } from "../ui/document.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Field, Select } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { useVisit, withQuery } from "../visit.ts";

/** Every step hands on where the browser is headed. */
const useStep = (path: string): string => withQuery(path, { next: useVisit().req.query("next") });

/** `at` is where the steps of this sign-in are. */
export function EmailForm({ at = "/sign-in" }: { at?: string }) {
  return (
    <Form action={useStep(`${at}/email`)}>
      <Field name="email" label="Email address" type="email" autocomplete="email" required autofocus />
      <Submit label="Send me a code" />
    </Form>
  );
}

export function SignInPage() {
  const visit = useVisit();
  const { platform } = visit.env;
  const { settings } = platform;
  const refusal = visit.var.rejection?.failure.message;
  const sso = isOffered(settings, "sso");
  const codes = isOffered(settings, "email") && canSendMail(platform);
  const forClient = visit.req.query("next")?.startsWith("/oauth/");
  return (
    <Bare
      title="Sign in"
      lead={forClient ? "Your client wants to use Patchbay. Sign in, then approve it." : undefined}
    >
      {refusal && !codes && <Notice tone="bad">{refusal}</Notice>}
      {sso && (
        <a class={codes ? "button" : "button primary"} href={useStep("/sign-in/sso")}>
          Continue with {settings.OIDC_NAME ?? "single sign-on"}
        </a>
      )}
      {codes && <EmailForm />}
      {!sso && !codes && (
        <Notice>Neither mail nor single sign-on is set up yet, so only the admin key signs in.</Notice>
      )}
      {codes && !forClient && <a href={PORTAL_PATH}>Not a member? Open the agents shared with you</a>}
      <a href={useStep("/sign-in/key")}>Sign in with the admin key</a>
    </Bare>
  );
}

export function CodePage({ email, at = "/sign-in" }: { email: string; at?: string }) {
  const printed = printsMail(useVisit().env.platform);
  return (
    <Bare
      title="Check your mail"
      lead={`If ${email} belongs to someone here, a code is on its way. It works for ${CODE_MINUTES} minutes.`}
    >
      {printed && <Notice>Patchbay is running locally, so the mail is printed in its terminal.</Notice>}
      <Form action={useStep(`${at}/code`)}>
        <input type="hidden" name="email" value={email} />
        <Field name="code" label="Code" inputmode="numeric" autocomplete="one-time-code" required autofocus />
        <Submit label="Sign in" />
      </Form>
      <a href={useStep(at)}>Ask for a new code</a>
    </Bare>
  );
}

export function AdminKeyPage() {
  const hint = isLocal(useVisit().env.platform.settings)
    ? "Unless you set one, Patchbay printed it in its terminal when it started."
    : "The secret that was set for this deployment.";
  return (
    <Bare title="Sign in as the first admin" lead="Enter the value of PATCHBAY_ADMIN_KEY.">
      <Form action={useStep("/sign-in/key")}>
        <Field name="key" label="Admin key" type="password" hint={hint} required autofocus />
        <Submit label="Sign in" cancel={useStep("/sign-in")} />
      </Form>
    </Bare>
  );
}

interface ChoiceProps {
  choices: Caller[];
  current: Caller;
}

export function WorkspaceChoice({ choices, current }: ChoiceProps) {
  if (choices.length === 1) return null;
  const options = choices.map(({ workspace }) => workspace.name);
  return <Select name="workspace" label="Workspace" options={options} value={current.workspace.name} />;
}

export function WorkspacePage({ choices, current }: ChoiceProps) {
  const only = choices.length === 1 ? `You are in one workspace only, ${current.workspace.name}.` : undefined;
  return (
    <Bare title="Choose a workspace" lead={only}>
      <Form action={useStep("/sign-in/workspace")}>
        <WorkspaceChoice choices={choices} current={current} />
        <Submit label="Continue" />
      </Form>
    </Bare>
  );
}
