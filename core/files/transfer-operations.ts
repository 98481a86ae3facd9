import { createHash } from "node:crypto";
import { z } from "zod";
import { byName, managedOrOwnAgent } from "../agents/reach.ts";
import { readBlobs } from "../blobs/store.ts";
import { operation } from "../calls/operation.ts";
import { invalidField } from "../failure.ts";
import { pack, unpack } from "../folders/archive.ts";
import { base64Bytes, bytesOf, type Folder, sizeOf, subfolder } from "../folders/folder.ts";
import { filesOf, writeFiles } from "./store.ts";

const MANIFEST = "manifest.json";
/** A full store, with room for the tar's headers. */
const MAX_UNPACKED_MEGABYTES = 6;

const totals = { agent_name: z.string(), file_count: z.int(), size_bytes: z.int() };

export const exportAgentData = operation({
  name: "export_agent_data",
  description: "Pack an agent's files into a tar: manifest.json, and the files under data/.",
  access: "member",
  group: "read",
  route: "POST /api/agents/:name/data/export",
  tool: true,
  input: z.object({ name: z.string() }),
  output: z.object({ ...totals, tar_base64: z.string() }),
  target: byName(managedOrOwnAgent),
  async handler(context, _input, agent) {
    const files = await filesOf(context.store, agent.id);
    const contents = await readBlobs(
      context,
      files.map(({ blobId }) => blobId),
    );
    const folder: Folder = new Map(contents.map((bytes, at) => [`data/${files[at]?.path}`, bytes]));
    const summary = { agent_name: agent.name, file_count: folder.size, size_bytes: sizeOf(folder) };
    const listed = [...folder].map(([path, bytes]) => ({
      path,
      size: bytes.length,
      sha256: createHash("sha256").update(bytes).digest("hex"),
    }));
    const manifest = { agent_name: agent.name, exported_at: new Date().toISOString(), files: listed };
    folder.set(MANIFEST, bytesOf(JSON.stringify(manifest, null, 2)));
    return { ...summary, tar_base64: (await pack(folder)).toBase64() };
  },
});

export const importAgentData = operation({
  name: "import_agent_data",
  description:
    "Restore the files under data/ of an archive to an agent. They replace those with the same paths; the rest stay.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:name/data/import",
  tool: true,
  takesFiles: true,
  input: z.object({ name: z.string(), tar_base64: base64Bytes.describe("A tar, tar.gz or zip") }),
  output: z.object({ ...totals, restored: z.array(z.string()), skipped: z.array(z.string()) }),
  target: byName(managedOrOwnAgent),
  async handler(context, { tar_base64 }, agent) {
    const { files, skipped } = await unpack(tar_base64, MAX_UNPACKED_MEGABYTES);
    const data = subfolder(files, "data");
    if (data.size === 0 && !files.has(MANIFEST))
      throw invalidField("tar_base64", "The archive has no files under data/");
    await writeFiles(context, agent.id, data);
    const outside = files.keys().filter((path) => path !== MANIFEST && !path.startsWith("data/"));
    return {
      agent_name: agent.name,
      file_count: data.size,
      size_bytes: sizeOf(data),
      restored: [...data.keys()],
      skipped: [...skipped, ...outside],
    };
  },
});

export const transferOperations = [exportAgentData, importAgentData];
