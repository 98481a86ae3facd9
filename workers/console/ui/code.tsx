import { readableJson } from "../../../core/json.ts";
import { Icon } from "./icon.tsx";

/** Text shown exactly, with a button that copies it. */
export function Code({ label, text }: { label: string; text: string }) {
  return (
    <div class="code">
      <pre>
        <code>{text}</code>
      </pre>
      <button type="button" class="button small" data-copy aria-label={`Copy ${label}`}>
        <Icon name="copy" />
        <span aria-live="polite">Copy</span>
      </button>
    </div>
  );
}

export function Json({ label, value }: { label: string; value: unknown }) {
  return <Code label={label} text={readableJson(value)} />;
}
