import { callTool } from "../call-tool.ts";
import { listTools } from "../list-tools.ts";
import type { Method } from "../request.ts";

// Search brings a schema library and an index with it, so it is loaded by the first URL that asks for it.
const loadSearch = () => import("./tools.ts");

export const listToolsByMode: Method = (context, request) =>
  request.endpoint.search
    ? loadSearch().then(({ listSearchTools }) => listSearchTools(context, request))
    : listTools(context, request);

export const callToolByMode: Method = (context, request) =>
  request.endpoint.search
    ? loadSearch().then(({ callSearchTool }) => callSearchTool(context, request))
    : callTool(context, request);
