import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import type { Handler } from "../http/listen.ts";
import { listTools, type Offer, runTool, serverInfo, serverOptions } from "./tools.ts";

export function modern(offer: Offer, json: boolean): Handler {
  const create = () => {
    const server = new Server(serverInfo, serverOptions(offer));
    server.setRequestHandler("tools/list", () => listTools(offer));
    server.setRequestHandler("tools/call", ({ params }, context) =>
      runTool(offer, params, {
        signal: context.mcpReq.signal,
        meta: context.mcpReq._meta,
        notify: (method, params) => context.mcpReq.notify({ method, params }),
        context,
      }),
    );
    offer.extend?.(server);
    return server;
  };
  // "auto" answers in JSON unless a tool sends a notification first.
  const handler = createMcpHandler(create, { legacy: "reject", responseMode: json ? "auto" : "sse" });
  offer.announce = handler.notify;
  return (request) => handler.fetch(request);
}
