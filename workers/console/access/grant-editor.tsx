import type { Child } from "hono/jsx";
import { formatGrant, parseGrant, type WrittenGrant } from "../../../core/access/grammar.ts";
import { PATCHBAY } from "../../../core/calls/caller.ts";
import { type HeldServer, listHeldTools } from "../../../core/gateway/held-tools.ts";
import { Badge } from "../ui/feedback.tsx";
import { countOf } from "../ui/figures.tsx";
import { useForm } from "../ui/form.tsx";
import { ask, useVisit, type Visit } from "../visit.ts";
import { gives, mergedGrant, shortestGrants } from "./shortest-grants.ts";

const rankOf = (group: string): number => ["write", "read"].indexOf(group);

const tickedIn = (form: FormData): string[] => form.getAll("grants").map(String).filter(Boolean);

const isOn = (servers: HeldServer[], text: string): boolean =>
  servers.some(({ name }) => name === parseGrant(text).server);

interface BoxProps {
  label: Child;
  hint?: string | null;
  /** What ticking it posts. A box without one only ticks others. */
  grant?: WrittenGrant;
  checked: boolean;
  /** The groups of tools that the script ticks with it. */
  covers?: string;
  /** The group of the tool that it stands for. */
  group?: string;
}

function Box({ label, hint, grant, checked, covers, group }: BoxProps) {
  return (
    <label class="choice">
      <input
        type="checkbox"
        name={grant && "grants"}
        value={grant && formatGrant(grant)}
        checked={checked}
        data-covers={covers}
        data-group={group}
      />
      <span>
        {label}
        {hint && <small class="clamp">{hint}</small>}
      </span>
    </label>
  );
}

function ServerGrant({ server, held }: { server: HeldServer; held: string[] }) {
  const grant = mergedGrant(server.name, held);
  const only = (group: WrittenGrant["group"], ...tools: string[]) => ({ server: server.name, group, tools });
  const groups = [...Map.groupBy(server.tools, ({ group }) => group)].sort(
    ([a], [b]) => rankOf(b) - rankOf(a),
  );
  const unlisted = grant.tools.filter((name) => !server.tools.some((tool) => tool.name === name));
  const given = server.tools.filter((tool) => gives(grant, tool)).length;
  return (
    <details class="grant" open={grant.tools.length > 0 || (grant.group !== null && given === 0)}>
      <summary>
        {server.name}
        {server.tools.length > 0 ? (
          <span class="muted">
            <span data-count>{given}</span> / {countOf(server.tools.length, "tool")}
          </span>
        ) : (
          <span class="muted">Tools not known yet</span>
        )}
      </summary>
      <div class="stack">
        {server.group === "write" && (
          <Box
            label="The whole server"
            hint="With its prompts and resources, and the tools that it adds later."
            grant={only("write")}
            checked={grant.group === "write"}
            covers="read write"
          />
        )}
        {server.group && !groups.some(([group]) => group === "read") && (
          <Box label="Read tools, once it lists some" grant={only("read")} checked={grant.group === "read"} />
        )}
        {groups.map(([group, tools]) => (
          <fieldset>
            <legend>
              <Box
                label={
                  <>
                    All {group} tools <Badge>{tools.length}</Badge>
                  </>
                }
                grant={group === "read" && server.group ? only("read") : undefined}
                checked={tools.every((tool) => gives(grant, tool))}
                covers={group}
              />
            </legend>
            <div class="columns">
              {tools.map((tool) => (
                <Box
                  label={<code>{tool.name}</code>}
                  hint={tool.description}
                  grant={only(null, tool.name)}
                  checked={gives(grant, tool)}
                  group={group}
                />
              ))}
            </div>
          </fieldset>
        ))}
        {unlisted.map((name) => (
          <Box
            label={<code>{name}</code>}
            hint="Hidden, or no longer listed."
            grant={only(null, name)}
            checked
          />
        ))}
      </div>
    </details>
  );
}

/** Offers all that the visitor holds. People always hold Patchbay's own tools, so only a key's editor has those. */
export async function GrantEditor({ held = [], withOwnTools }: { held?: string[]; withOwnTools?: boolean }) {
  const { posted, errors } = useForm();
  const { servers } = await ask(useVisit(), listHeldTools);
  const ticked = posted ? tickedIn(posted) : held;
  const offered = servers.filter(
    ({ name, tools }) => name !== PATCHBAY.name || (withOwnTools && tools.length > 0),
  );
  const dormant = held.filter((text) => !isOn(servers, text));
  return (
    <fieldset class="field">
      <legend>Tools</legend>
      <input type="hidden" name="grants" value="" />
      <div class="grants">
        {offered.map((server) => (
          <ServerGrant server={server} held={ticked} />
        ))}
        {offered.length === 0 && <p class="muted">There is no server to grant yet.</p>}
      </div>
      {dormant.map((text) => (
        <Box
          label={<code>{text}</code>}
          hint="Its server is disabled, or you do not hold it."
          grant={parseGrant(text)}
          checked={ticked.includes(text)}
        />
      ))}
      {errors.grants && <p class="error">{errors.grants}</p>}
    </fieldset>
  );
}

/** What a posted editor amounts to. */
export async function grantsOf(visit: Visit, form: FormData): Promise<string[]> {
  const { servers } = await ask(visit, listHeldTools);
  return shortestGrants(tickedIn(form), servers);
}

/** The same, unless the editor was left alone: saving someone's name must not rewrite their grants. */
export async function changedGrants(
  visit: Visit,
  form: FormData,
  held: string[],
): Promise<{ grants?: string[] }> {
  const { servers } = await ask(visit, listHeldTools);
  const grants = shortestGrants(tickedIn(form), servers);
  const shown = shortestGrants(held, servers);
  return grants.toSorted().join() === shown.toSorted().join() ? {} : { grants };
}

export function Grants({ grants, none = "Nothing yet" }: { grants: string[]; none?: string }) {
  if (grants.length === 0) return <span class="muted">{none}</span>;
  return (
    <div class="row">
      {grants.map((grant) => (
        <code class="chip">{grant}</code>
      ))}
    </div>
  );
}
