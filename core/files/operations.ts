import { eq } from "drizzle-orm";
import { z } from "zod";
import { agentFiles } from "../../schema/files.ts";
import { managedOrOwnAgent } from "../agents/reach.ts";
import { releaseHeldBy } from "../blobs/release.ts";
import { readBlob } from "../blobs/store.ts";
import { DONE, done, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { excerptOf, excerptRange, excerptView } from "../folders/excerpt.ts";
import { base64Bytes, bytesOf, filePath } from "../folders/folder.ts";
import { filesOf, MAX_BYTES, MAX_FILES, ofAgent, writeFiles } from "./store.ts";

const agent_name = z.string().optional().describe("Leave it out for your own files");
const onFiles = { access: "member", tool: "run", target: managedOrOwnAgent } as const;

const noFile = (path: string): Failure =>
  new Failure("not_found", `There is no file "${path}". list_agent_files shows what there is.`);

export const listAgentFiles = operation({
  ...onFiles,
  name: "list_agent_files",
  description: "List an agent's files. They last from one run to the next.",
  group: "read",
  route: "GET /api/agents/:agent_name/files",
  input: z.object({ agent_name }),
  output: z.object({
    files: z.array(z.object({ path: z.string(), size: z.int(), updated_at: timestamp })),
    used_bytes: z.int(),
    max_bytes: z.int(),
    max_files: z.int(),
  }),
  async handler({ store }, _input, agent) {
    const files = await filesOf(store, agent.id);
    return {
      files: files.map(({ path, size, updatedAt }) => ({ path, size, updated_at: toTimestamp(updatedAt) })),
      used_bytes: files.reduce((sum, { size }) => sum + size, 0),
      max_bytes: MAX_BYTES,
      max_files: MAX_FILES,
    };
  },
});

export const readAgentFile = operation({
  ...onFiles,
  name: "read_agent_file",
  description: "Read one of an agent's files, a page at a time.",
  group: "read",
  route: "GET /api/agents/:agent_name/files/content",
  input: z.object({ agent_name, path: filePath, ...excerptRange }),
  output: excerptView,
  async handler(context, { path, ...range }, agent) {
    const file = await context.store.select(agentFiles, ofAgent(agent.id, eq(agentFiles.path, path))).get();
    if (!file) throw noFile(path);
    return excerptOf(path, await readBlob(context, file.blobId), range);
  },
});

export const writeAgentFile = operation({
  ...onFiles,
  name: "write_agent_file",
  description: "Create or replace one of an agent's files. Use it for what a later run should know.",
  group: "write",
  route: "PUT /api/agents/:agent_name/files",
  takesFiles: true,
  input: z.object({
    agent_name,
    path: filePath,
    content: z.string().optional(),
    content_base64: base64Bytes.optional().describe("In place of `content`, for what is not text"),
  }),
  output: z.object({ path: z.string(), size: z.int() }),
  async handler(context, { path, content, content_base64 }, agent) {
    const bytes = content === undefined ? content_base64 : bytesOf(content);
    if (!bytes || (content !== undefined && content_base64))
      throw invalidField("content", "Give either content or content_base64");
    await writeFiles(context, agent.id, new Map([[path, bytes]]));
    return { path, size: bytes.length };
  },
});

export const deleteAgentFile = operation({
  ...onFiles,
  name: "delete_agent_file",
  description: "Delete one of an agent's files.",
  group: "write",
  route: "DELETE /api/agents/:agent_name/files",
  input: z.object({ agent_name, path: filePath }),
  output: done,
  async handler({ platform, store }, { path }, agent) {
    const deleted = await store.delete(agentFiles, ofAgent(agent.id, eq(agentFiles.path, path))).returning();
    if (deleted.length === 0) throw noFile(path);
    await releaseHeldBy(platform, deleted);
    return DONE;
  },
});

export const fileOperations = [listAgentFiles, readAgentFile, writeAgentFile, deleteAgentFile];
