import { Hono } from "hono";
import { PATCHBAY } from "../../../core/calls/caller.ts";
import { type HeldTool, listHeldTools } from "../../../core/gateway/held-tools.ts";
import { show, type View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { Field, Select } from "../ui/fields.tsx";
import { countOf } from "../ui/figures.tsx";
import { Filters } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Console, path, type Section } from "../visit.ts";
import { tryPage, tryTool } from "./try.tsx";

const COLUMNS: Column<HeldTool & { server: string }>[] = [
  {
    label: "Tool",
    cell: ({ published_name, description }) => (
      <>
        <a href={path`/tools/${published_name}`}>
          <code>{published_name}</code>
        </a>
        <small class="clamp">{description}</small>
      </>
    ),
  },
  { label: "Server", cell: ({ server }) => server },
  { label: "Group", cell: ({ group }) => <Badge tone={group === "read" ? "info" : "plain"}>{group}</Badge> },
];

const toolList: View = async (visit) => {
  const { search = "", server } = visit.req.query();
  const { servers } = await ask(visit, listHeldTools);
  // Patchbay's own tools are many, and the team's are what people come for.
  const ordered = servers.toSorted(
    (a, b) => Number(a.name === PATCHBAY.name) - Number(b.name === PATCHBAY.name),
  );
  const held = ordered.flatMap(({ name, tools }) =>
    tools.filter((tool) => !tool.for_agents).map((tool) => ({ ...tool, server: name })),
  );
  const found = held.filter(
    (tool) =>
      (!server || tool.server === server) &&
      `${tool.published_name} ${tool.description ?? ""}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <Page
      title="Tools"
      badge={<Badge>{countOf(held.length, "tool")}</Badge>}
      lead="What you and your clients can call. Open one to try it."
    >
      {held.length > 0 && (
        <Filters>
          <Field name="search" label="Search" type="search" />
          <Select
            name="server"
            label="Server"
            options={[["", "All"], ...new Set(held.map((tool) => tool.server))]}
          />
        </Filters>
      )}
      <Table
        rows={found}
        columns={COLUMNS}
        empty={
          held.length > 0 ? (
            <Empty icon="terminal" title="No tool matches" />
          ) : (
            <Empty icon="terminal" title="No tools yet">
              They appear here once an admin has added a server and granted it to you.
            </Empty>
          )
        }
      />
    </Page>
  );
};

export const tools: Section = {
  label: "Tools",
  path: "/tools",
  icon: "terminal",
  routes: new Hono<Console>().get("/", show(toolList)).get("/:tool", show(tryPage)).post("/:tool", tryTool),
};
