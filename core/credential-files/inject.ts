import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import type { Folder } from "../folders/folder.ts";
import { storeCredentialFiles } from "./store.ts";

export const injected = z.object({
  status: z.literal("success"),
  files_written: z.array(z.string()),
  message: z.string(),
});

export async function injectFiles(
  context: Context,
  agent: Agent,
  files: Folder,
): Promise<z.input<typeof injected>> {
  await storeCredentialFiles(context, agent, files);
  const message =
    agent.runtime?.type === "runner"
      ? "Stored encrypted. The agent finds them in its folder from its next execution."
      : "Stored encrypted. A model never reads them: the agent gets them once it is on a runner.";
  return { status: "success", files_written: [...files.keys()], message };
}
