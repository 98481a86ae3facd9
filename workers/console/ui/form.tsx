import { type Child, createContext, type PropsWithChildren, useContext } from "hono/jsx";
import { type Rejection, useVisit } from "../visit.ts";
import { Notice } from "./feedback.tsx";
import { Icon, type IconName } from "./icon.tsx";

interface FormState {
  /** Sets the ids of this form's fields apart from those of others on the page. */
  id: string;
  /** What was posted, when the page is the answer to this very form. */
  posted?: FormData;
  errors: Record<string, string>;
}

export const CurrentForm = createContext<FormState>({ id: "", errors: {} });

export const useForm = (): FormState => useContext(CurrentForm);

const BY_BUTTON = "_button";

/** No two actions share an id, or the button for `a_b` would open the dialog for `a.b`. */
const idOf = (action: string): string => action.replace(/[^a-z\d-]/gi, (sign) => `_${sign.charCodeAt(0)}_`);

function useRejection(action: string): Rejection | undefined {
  const visit = useVisit();
  return new URL(visit.req.url).pathname === action.split(/[?#]/)[0] ? visit.var.rejection : undefined;
}

interface FormProps {
  action: string;
  /** Values to show again although nothing failed, as after a preview. */
  posted?: FormData;
  /** Whether it has a field for a file. */
  files?: boolean;
}

/** A form that posts. After a refusal, its fields have what was typed and what is wrong with it. */
export function Form({ action, posted, files, children }: PropsWithChildren<FormProps>) {
  const { failure, form = posted } = useRejection(action) ?? {};
  const errors = failure?.fields ?? {};
  const placed = failure?.fields && Object.keys(errors).every((name) => form?.has(name));
  return (
    <form class="stack" method="post" action={action} enctype={files ? "multipart/form-data" : undefined}>
      {failure && <Notice tone="bad">{placed ? "Check the marked fields." : failure.message}</Notice>}
      <CurrentForm value={{ id: idOf(action), posted: form, errors }}>{children}</CurrentForm>
    </form>
  );
}

/** The row that ends a form. */
export function Submit({ label, cancel, children }: PropsWithChildren<{ label: string; cancel?: string }>) {
  return (
    <div class="row">
      <button type="submit" class="button primary">
        {label}
      </button>
      {children}
      {cancel && (
        <a class="button quiet" href={cancel}>
          Cancel
        </a>
      )}
    </div>
  );
}

interface ActionProps {
  action: string;
  label: string;
  icon?: IconName;
  /** Classes of the button: `primary`, `danger`, `small`. */
  look?: string;
  values?: Record<string, string>;
}

/** A button that posts. */
export function Action({ action, label, icon, look = "", values = {} }: ActionProps) {
  return (
    <form method="post" action={action}>
      {Object.entries({ ...values, [BY_BUTTON]: "" }).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      <button type="submit" class={`button ${look}`}>
        {icon && <Icon name={icon} />}
        {label}
      </button>
    </form>
  );
}

/** Why an `Action` failed. It has no form in which to say so, so its page shows this. */
export function ActionFailure() {
  const { rejection } = useVisit().var;
  return rejection?.form.has(BY_BUTTON) ? <Notice tone="bad">{rejection.failure.message}</Notice> : null;
}

/** A button that asks before it posts. The children say what will be lost. */
export function Confirm(props: ActionProps & { question: string; children: Child }) {
  const { action, label, look = "", question, children } = props;
  const id = idOf(action);
  return (
    <>
      <button type="button" class={`button ${look}`} popovertarget={id}>
        {label}
      </button>
      <dialog id={id} popover="auto" aria-label={question}>
        <div class="stack">
          <h2>{question}</h2>
          <p class="muted">{children}</p>
          <div class="row end">
            <button type="button" class="button" popovertarget={id} autofocus>
              Cancel
            </button>
            <Action {...props} look="danger" />
          </div>
        </div>
      </dialog>
    </>
  );
}
