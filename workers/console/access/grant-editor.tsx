import { type Child, createContext, useContext } from "hono/jsx";
import { formatGrant, parseGrant, shadowedName, type WrittenGrant } from "../../../core/access/grammar.ts";
import { PATCHBAY } from "../../../core/calls/caller.ts";
import { type HeldServer, listHeldTools } from "../../../core/gateway/held-tools.ts";
import { Badge } from "../ui/feedback.tsx";
import { countOf } from "../ui/figures.tsx";
import { useForm } from "../ui/form.tsx";
import { ask, useVisit, type Visit } from "../visit.ts";
import { gives, mergedGrant, shortestGrants } from "./shortest-grants.ts";

const rankOf = (group: string): number => ["write", "read"].indexOf(group);

export const tickedIn = (form: FormData, name = "grants"): string[] =>
  form.getAll(name).map(String).filter(Boolean);

const isOn = (servers: HeldServer[], text: string): boolean =>
  servers.some(({ name }) => name === parseGrant(text).server);

/** The name that an editor's boxes are posted under. */
const FieldName = createContext("grants");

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
        name={grant && useContext(FieldName)}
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
  const byName = groups.map(([group]) => group).filter((group) => rankOf(group) < 0);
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
            hint={
              byName.length > 0
                ? `Except its ${byName.join(" and ")} tools, which are granted by name only.`
                : "With its prompts and resources, and the tools that it adds later."
            }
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

interface BoxesProps {
  name: string;
  held: string[];
  servers: HeldServer[];
  /** People and agents always hold Patchbay's own tools, so only a key's editor has those. */
  withOwnTools?: boolean;
}

export function GrantBoxes({ name, held, servers, withOwnTools }: BoxesProps) {
  const { posted } = useForm();
  const ticked = posted ? tickedIn(posted, name) : held;
  const offered = servers.filter(
    (server) => server.name !== PATCHBAY.name || (withOwnTools && server.tools.length > 0),
  );
  const dormant = [...new Set([...held, ...ticked])].filter((text) => !isOn(servers, text));
  return (
    <FieldName value={name}>
      <input type="hidden" name={name} value="" />
      <div class="grants">
        {offered.map((server) => (
          <ServerGrant server={server} held={ticked} />
        ))}
        {offered.length === 0 && <p class="muted">There is no server to grant yet.</p>}
      </div>
      {dormant.map((text) => (
        <Box
          label={<code>{text}</code>}
          hint={
            shadowedName(text)
              ? "It gives no tool while another server has this name."
              : "Its server is disabled, or you do not hold it."
          }
          grant={parseGrant(text)}
          checked={ticked.includes(text)}
        />
      ))}
    </FieldName>
  );
}

/** Offers all that the visitor holds. */
export async function GrantEditor({ held = [], withOwnTools }: { held?: string[]; withOwnTools?: boolean }) {
  const { errors } = useForm();
  const { servers } = await ask(useVisit(), listHeldTools);
  return (
    <fieldset class="field">
      <legend>Tools</legend>
      <GrantBoxes name="grants" {...{ held, servers, withOwnTools }} />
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
