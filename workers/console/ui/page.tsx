import type { Child, PropsWithChildren } from "hono/jsx";
import { reasonToRefuse } from "../../../core/calls/perform.ts";
import { useVisit } from "../visit.ts";
import { Brand, Document, LeftNotice } from "./document.tsx";
import { ActionFailure } from "./form.tsx";
import { Icon } from "./icon.tsx";

function Navigation() {
  const { req, var: given } = useVisit();
  const { caller } = given.context;
  const open = given.sections.filter(({ needs }) => !needs || !reasonToRefuse(caller, needs));
  const current = open.findLast(({ path }) => req.path === path || req.path.startsWith(`${path}/`));
  return (
    <nav id="navigation" aria-label="Main" popover="auto">
      <a class="workspace" href="/sign-in/workspace">
        <small>Workspace</small>
        {caller.workspace.name}
      </a>
      {[...Map.groupBy(open, ({ group }) => group)].map(([group, sections]) => (
        <div>
          {group && <p class="heading">{group}</p>}
          {sections.map((section) => (
            <a href={section.path} aria-current={section === current ? "page" : undefined}>
              <Icon name={section.icon} />
              {section.label}
            </a>
          ))}
        </div>
      ))}
      <form class="account" method="post" action="/sign-out">
        <p>
          <span title={caller.user.name}>{caller.user.name}</span>
          <small>{caller.role}</small>
        </p>
        <button type="submit" class="button small">
          Sign out
        </button>
      </form>
    </nav>
  );
}

interface Props {
  title: string;
  lead?: Child;
  /** Stands beside the title. */
  badge?: Child;
  actions?: Child;
  parent?: { label: string; path: string };
  /** For a page that is one form. */
  narrow?: boolean;
}

/** A page of the console, for someone who is signed in. */
export function Page({ title, lead, badge, actions, parent, narrow, children }: PropsWithChildren<Props>) {
  return (
    <Document title={title}>
      <header class="sidebar">
        <a class="skip button" href="#content">
          Skip to content
        </a>
        <Brand />
        <button type="button" class="button menu" popovertarget="navigation">
          <Icon name="menu" /> Menu
        </button>
        <Navigation />
      </header>
      <main id="content" class="content">
        <div class={narrow ? "stack narrow" : "stack"}>
          <header class="page-header">
            <div>
              {parent && (
                <a class="parent" href={parent.path}>
                  {parent.label}
                </a>
              )}
              <div class="row">
                <h1>{title}</h1>
                {badge}
              </div>
              {lead && <p class="muted">{lead}</p>}
            </div>
            {actions && <div class="row">{actions}</div>}
          </header>
          <LeftNotice />
          <ActionFailure />
          {children}
        </div>
      </main>
    </Document>
  );
}

export function Card(props: PropsWithChildren<{ title?: string; lead?: Child; actions?: Child }>) {
  const { title, lead, actions, children } = props;
  return (
    <section class="card stack">
      {title && (
        <header class="card-header">
          <div>
            <h2>{title}</h2>
            {lead && <p class="muted">{lead}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}
