import type { TestProject } from "vitest/node";
import { startTunnelServer } from "./http/tunnel-server.ts";

declare module "vitest" {
  interface ProvidedContext {
    tunnelUrl: string;
  }
}

export default async function setup(project: TestProject) {
  const tunnels = await startTunnelServer();
  project.provide("tunnelUrl", tunnels.url);
  return tunnels.stop;
}
