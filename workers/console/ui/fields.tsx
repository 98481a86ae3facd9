import type { Child, JSX } from "hono/jsx";
import { useForm } from "./form.tsx";

interface Labelled {
  name: string;
  label: string;
  hint?: Child;
  value?: string | number | null;
  /** Stands beside the control. */
  beside?: Child;
}

type Control = Pick<JSX.HTMLAttributes, "id" | "aria-invalid" | "aria-describedby"> & { name: string };

function Frame(props: Labelled & { control(attributes: Control, value: string): Child }) {
  const { name, label, hint, beside } = props;
  const { id: form, posted, errors } = useForm();
  const id = `${form}-${encodeURIComponent(name)}`;
  const error = errors[name];
  const described = [error && `${id}-error`, hint && `${id}-hint`].filter(Boolean).join(" ");
  const control = props.control(
    { id, name, "aria-invalid": error ? "true" : undefined, "aria-describedby": described || undefined },
    String(posted?.get(name) ?? props.value ?? ""),
  );
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {beside ? (
        <div class="joined">
          {control}
          {beside}
        </div>
      ) : (
        control
      )}
      {error && (
        <p class="error" id={`${id}-error`}>
          {error}
        </p>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type Attributes<Tag extends "input" | "textarea"> = JSX.IntrinsicElements[Tag];

/** A line of text. A password is never sent back, not even after a refusal. */
export function Field({
  name,
  label,
  hint,
  value,
  beside,
  ...rest
}: Labelled & Omit<Attributes<"input">, "value">) {
  return (
    <Frame
      {...{ name, label, hint, value, beside }}
      control={(attributes, text) => (
        <input autocomplete="off" {...rest} {...attributes} value={rest.type === "password" ? "" : text} />
      )}
    />
  );
}

export function TextArea({
  name,
  label,
  hint,
  value,
  ...rest
}: Labelled & Omit<Attributes<"textarea">, "value">) {
  return (
    <Frame
      {...{ name, label, hint, value }}
      // HTML drops the line break that follows the opening tag, so one that starts the text needs another before it.
      control={(attributes, text) => <textarea rows={3} {...rest} {...attributes}>{`\n${text}`}</textarea>}
    />
  );
}

export type Option = string | readonly [value: string, label: string];

export const pairOf = (option: Option) => (typeof option === "string" ? ([option, option] as const) : option);

export function Select({ options, ...labelled }: Labelled & { options: readonly Option[] }) {
  return (
    <Frame
      {...labelled}
      control={(attributes, chosen) => (
        <select {...attributes}>
          {options.map(pairOf).map(([value, label]) => (
            <option value={value} selected={value === chosen}>
              {label}
            </option>
          ))}
        </select>
      )}
    />
  );
}

interface ChoiceProps {
  name: string;
  label: Child;
  hint?: Child;
  value: string;
  checked?: boolean;
  type?: "checkbox" | "radio";
}

/** One of several boxes that share a name. */
export function Choice({ name, label, hint, value, checked, type = "checkbox" }: ChoiceProps) {
  const { posted } = useForm();
  return (
    <label class="choice">
      <input
        type={type}
        name={name}
        value={value}
        checked={posted?.getAll(name).includes(value) ?? checked}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

/** A yes or no. A browser sends nothing for an empty box, so the hidden field says no. */
export function Checkbox(props: Omit<ChoiceProps, "value" | "type">) {
  const error = useForm().errors[props.name];
  return (
    <div class="field">
      <input type="hidden" name={props.name} value="false" />
      <Choice {...props} value="true" />
      {error && <p class="error">{error}</p>}
    </div>
  );
}
