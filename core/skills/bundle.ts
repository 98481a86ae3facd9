// A skill is stored as one blob, a tar of its folder, which the library and every agent that has it share.

import { z } from "zod";
import type { skills } from "../../schema/skills.ts";
import { type BlobScope, putBlobs, readBlob } from "../blobs/store.ts";
import { MEGABYTE } from "../bounded.ts";
import { fileText } from "../calls/fields.ts";
import { invalidField } from "../failure.ts";
import { pack, unpack } from "../folders/archive.ts";
import {
  base64Bytes,
  bytesOf,
  type Folder,
  filePath,
  sizeOf,
  subfolder,
  wrapperOf,
} from "../folders/folder.ts";
import { digest } from "../ids.ts";
import { MAX_SKILL_MEGABYTES, parseSkill, SKILL_FILE, type Skill } from "./parse.ts";

/** With room for a tar's headers. */
const MAX_UNPACKED_MEGABYTES = MAX_SKILL_MEGABYTES + 1;
/** Packing a skill copies it, so only about this much is packed at a time. */
const LOT_BYTES = 3 * MEGABYTE;

export type Bundle = Omit<typeof skills.$inferSelect, "workspaceId" | "sourceId" | "path">;

export function bundleOf({ name, traits, blobId, fileCount, size, version }: Bundle): Bundle {
  return { name, traits, blobId, fileCount, size, version };
}

async function storeTogether(scope: BlobScope, given: Skill[], known: Bundle[]): Promise<Bundle[]> {
  const blobIds = new Map(known.map(({ version, blobId }) => [version, blobId]));
  const packed = await Array.fromAsync(given, async ({ name, traits, folder }) => {
    const tar = await pack(folder);
    return {
      tar,
      name,
      traits,
      version: digest(tar).slice(0, 12),
      fileCount: folder.size,
      size: sizeOf(folder),
    };
  });
  const fresh = packed.filter(({ version }) => !blobIds.has(version));
  const ids = await putBlobs(
    scope,
    fresh.map(({ tar }) => tar),
  );
  for (const [index, { version }] of fresh.entries()) blobIds.set(version, ids[index] as string);
  return packed.map(({ tar: _tar, ...bundle }) => ({
    ...bundle,
    blobId: blobIds.get(bundle.version) as string,
  }));
}

/** Stores skills in a few round trips, but for those that are the same as one of the `known`. */
export async function storeSkills(scope: BlobScope, given: Skill[], known: Bundle[] = []): Promise<Bundle[]> {
  let size = 0;
  const lots = Map.groupBy(given, ({ folder }) => {
    size += sizeOf(folder);
    return Math.floor(size / LOT_BYTES);
  });
  return (await Array.fromAsync(lots.values(), (lot) => storeTogether(scope, lot, known))).flat();
}

export async function storeSkill(scope: BlobScope, skill: Skill): Promise<Bundle> {
  return (await storeSkills(scope, [skill]))[0] as Bundle;
}

export async function openSkill(scope: BlobScope, { blobId }: Bundle): Promise<Folder> {
  return (await unpack(await readBlob(scope, blobId), MAX_UNPACKED_MEGABYTES)).files;
}

export const skillUpload = z.object({
  content: fileText.optional().describe("The text of SKILL.md"),
  files: z.record(filePath, z.string()).optional().describe("Text files beside it, by path"),
  archive_base64: base64Bytes.optional().describe("In place of both: the folder as a zip, tar or tar.gz"),
});

export async function parseUpload(upload: z.output<typeof skillUpload>): Promise<Skill> {
  const { content, files, archive_base64 } = upload;
  if (!archive_base64 === (content === undefined && !files))
    throw invalidField("content", "Give either the text of SKILL.md or an archive");
  if (!archive_base64) {
    const texts = Object.entries({ ...files, ...(content !== undefined && { [SKILL_FILE]: content }) });
    return parseSkill(new Map(texts.map(([path, text]) => [path, bytesOf(text)])));
  }
  const unpacked = await unpack(archive_base64, MAX_UNPACKED_MEGABYTES);
  if (unpacked.skipped.length > 0)
    throw invalidField("archive_base64", `"${unpacked.skipped[0]}" is not a plain file inside the folder`);
  const wrapper = wrapperOf(unpacked.files);
  return parseSkill(subfolder(unpacked.files, wrapper), wrapper);
}
