import { z } from "zod";
import { holdsServer, holdsTool } from "../calls/caller.ts";
import { leaseOf } from "../calls/leases.ts";
import { operation } from "../calls/operation.ts";
import { directoryOf, type Tool } from "../registry/directory.ts";
import { mayUse, sourcesAt } from "./visibility.ts";

const heldTool = z.object({
  name: z.string().describe("The name that grants use"),
  published_name: z.string(),
  group: z.string(),
  for_agents: z.boolean().describe("You can grant it, but only an agent at work can call it"),
  description: z.string().nullable(),
  input_schema: z.unknown(),
});

const heldServer = z.object({
  name: z.string(),
  group: z.enum(["read", "write"]).nullable().describe("The widest group that the caller holds whole"),
  tools: z.array(heldTool),
});

export type HeldTool = z.input<typeof heldTool>;
export type HeldServer = z.input<typeof heldServer>;

function describe({ name, publishedName, group, operation, definition }: Tool): HeldTool {
  const { description, inputSchema } = definition();
  return {
    name,
    published_name: publishedName,
    group,
    for_agents: operation?.tool === "run",
    description: typeof description === "string" ? description : null,
    input_schema: inputSchema,
  };
}

export const listHeldTools = operation({
  name: "list_held_tools",
  description: "List the tools that you can call, by server. They are also all that you can grant.",
  access: "member",
  group: "read",
  route: "GET /api/tools",
  input: z.object({}),
  output: z.object({ servers: z.array(heldServer) }),
  async handler(context) {
    const { platform, caller } = context;
    await leaseOf(platform, caller.workspace.id, "latest");
    const sources = sourcesAt(await directoryOf(context), caller, { server: null });
    const servers = sources.map(({ id, name, tools, invitation }): HeldServer => {
      const reads = holdsTool(caller, id, { name: "", group: "read" });
      return {
        name,

        group: holdsServer(caller, id) ? "write" : reads ? "read" : null,
        tools: [...tools.values()]
          .filter(
            (tool) =>
              tool !== invitation &&
              (tool.operation?.server ? holdsTool(caller, id, tool) : mayUse(caller, tool)),
          )
          .map(describe),
      };
    });
    return { servers };
  },
});
