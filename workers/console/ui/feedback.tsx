import type { Child, PropsWithChildren } from "hono/jsx";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

const ICONS: Record<Tone, IconName> = {
  good: "check",
  bad: "alert",
  warn: "alert",
  info: "info",
  plain: "info",
};

export function Badge({ tone = "plain", children }: PropsWithChildren<{ tone?: Tone }>) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = "info", children }: PropsWithChildren<{ tone?: Tone }>) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

/** Stands where a list would, and says how to fill it. */
export function Empty(props: PropsWithChildren<{ icon: IconName; title: string; action?: Child }>) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <strong>{props.title}</strong>
      {props.children && <p class="muted">{props.children}</p>}
      {props.action}
    </div>
  );
}
