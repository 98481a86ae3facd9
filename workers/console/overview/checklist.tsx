import { listKeys } from "../../../core/access/key-operations.ts";
import { listUsers } from "../../../core/access/user-operations.ts";
import { listConnectedClients } from "../../../core/oauth/operations.ts";
import { listServers } from "../../../core/registry/inspection-operations.ts";
import { Badge } from "../ui/feedback.tsx";
import { Icon } from "../ui/icon.tsx";
import { Card } from "../ui/page.tsx";
import { ask, useVisit } from "../visit.ts";

/** What a new workspace has yet to do. It goes away when all of it is done. */
export async function Checklist({ called }: { called: boolean }) {
  const visit = useVisit();
  const [{ servers }, { keys }, { clients }, { users }] = await Promise.all([
    ask(visit, listServers, { limit: 1 }),
    ask(visit, listKeys, { limit: 1 }),
    ask(visit, listConnectedClients, { limit: 1 }),
    ask(visit, listUsers, { limit: 2 }),
  ]);
  const steps = [
    {
      done: servers.length > 0,
      href: "/servers/_new",
      label: "Add a server",
      hint: "Any MCP server with a URL.",
    },
    {
      done: keys.length + clients.length > 0,
      href: "/connect",
      label: "Connect a client",
      hint: "Claude, Cursor or VS Code.",
    },
    { done: called, href: "/tools", label: "Call a tool", hint: "From the client, or from here." },
    {
      done: users.some(({ id }) => id !== visit.var.context.caller.user.id),
      href: "/people/_new",
      label: "Invite a colleague",
      hint: "And choose their tools.",
    },
  ];
  const finished = steps.filter(({ done }) => done).length;
  if (finished === steps.length) return null;
  return (
    <Card title="Get started" actions={<Badge>{`${finished} of ${steps.length} done`}</Badge>}>
      <ol class="checklist">
        {steps.map(({ done, href, label, hint }, index) => (
          <li class={done ? "done" : undefined}>
            <span class="step" aria-hidden="true">
              {done ? <Icon name="check" /> : index + 1}
            </span>
            <div>
              <a href={href}>{label}</a>
              <small>{done ? "Done" : hint}</small>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
