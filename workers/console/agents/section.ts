import { Hono } from "hono";
import { agentExecutions } from "../executions/agent-tab.tsx";
import { chat } from "../executions/chat.tsx";
import { fanOut } from "../executions/fan-out.tsx";
import { show } from "../handlers.ts";
import { schedules } from "../schedules/tab.tsx";
import type { Console, Section } from "../visit.ts";
import { files } from "./files.tsx";
import { AGENTS } from "./frame.tsx";
import { grants } from "./grants.tsx";
import { agentList } from "./list.tsx";
import { agentForm, makeAgent } from "./new-agent.tsx";
import { overview } from "./overview.tsx";
import { settings } from "./settings.tsx";
import { skills } from "./skills.tsx";
import { tags } from "./tags.tsx";

export const agents: Section = {
  ...AGENTS,
  icon: "bolt",
  routes: new Hono<Console>()
    .get("/", show(agentList))
    .get("/_new", show(agentForm))
    .post("/_new", makeAgent)
    .get("/:agent_name", show(overview))
    .route("/:agent_name/chat", chat)
    .route("/:agent_name/executions", agentExecutions)
    .route("/:agent_name/fan-outs/:fan_out_id", fanOut)
    .route("/:agent_name/grants", grants)
    .route("/:agent_name/schedules", schedules)
    .route("/:agent_name/skills", skills)
    .route("/:agent_name/files", files)
    .route("/:agent_name/tags", tags)
    .route("/:agent_name/settings", settings),
};
