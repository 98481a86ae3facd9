// Reads a Git repository through its host's REST API, since a Worker has no git to run.

import { eq } from "drizzle-orm";
import { z } from "zod";
import { credentials } from "../../schema/vault.ts";
import { MEGABYTE, readAtMost } from "../bounded.ts";
import { ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { Failure, invalidField } from "../failure.ts";
import type { Settings } from "../settings.ts";
import { isPrivateAddress } from "../upstream/address.ts";
import { outbound } from "../upstream/outbound.ts";
import { withoutEndSlash } from "../url.ts";
import { attach } from "../vault/attach.ts";
import { unpackTarGz } from "./archive.ts";
import { type Folder, subfolder, wrapperOf } from "./folder.ts";

const GITHUB_API = "https://api.github.com";
const MAX_MEGABYTES = 40;
const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 3;

export const repositoryName = z
  .string()
  .trim()
  .overwrite((text) => text.replace(/^(github:|git@github\.com:|https:\/\/github\.com\/)|(\.git)?\/?$/g, ""))
  .regex(/^[\w-]{1,100}\/(?!\.+$)[\w.-]{1,100}$/, 'Give it as "owner/name"');

export const refName = z
  .string()
  .trim()
  .regex(/^(?!.*\.\.)\w[\w./+@-]{0,199}$/, "This is not the name of a branch or a tag");

export interface Repository {
  repository: string;
  /** By its name in the vault. */
  credential?: string | null | undefined;
}

async function authorization(
  context: Context,
  name: string,
  origin: string,
): Promise<Record<string, string>> {
  if (!ranksAtLeast(context.caller.role, "admin"))
    throw new Failure("access_denied", "Only an admin may read a repository with a credential.");
  const credential = await context.store.select(credentials, eq(credentials.name, name)).get();
  if (!credential)
    throw invalidField(
      "credential",
      `There is no credential "${name}". Store it first: POST /api/credentials.`,
    );
  return (await attach(context.platform, credential, origin, null)).headers;
}

function refusal(status: number, what: string): Failure {
  if (status === 404 || status === 422) {
    return new Failure(
      "not_found",
      `${what} was not found. Check the name; a private one needs a credential.`,
    );
  }
  const advice =
    status < 500 ? "Check the credential, or add one for a higher rate limit" : "Try again later";
  return new Failure("upstream_rejected", `The Git host answered HTTP ${status} for ${what}. ${advice}.`);
}

export const githubApi = (settings: Settings): string =>
  withoutEndSlash(settings.PATCHBAY_GITHUB_API_URL ?? GITHUB_API);

async function get(
  context: Context,
  { repository, credential }: Repository,
  kind: "commits" | "tarball",
  ref: string,
): Promise<Response> {
  const base = githubApi(context.platform.settings);
  const api = new URL(base);
  const secret = credential ? await authorization(context, credential, api.origin) : {};
  const accept = `application/vnd.github${kind === "commits" ? ".sha" : "+json"}`;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = new URL(`${base}/repos/${repository}/${kind}/${ref}`);
  // Archives are served from another origin, by a link that needs no credential.
  for (let redirects = 0; ; redirects += 1) {
    const headers = { accept, "user-agent": "patchbay", ...(url.origin === api.origin && secret) };
    const response = await outbound(url.href, { method: "GET", headers, signal }).catch(() => {
      throw new Failure("upstream_unreachable", `The Git host ${url.host} did not answer. Try again later.`);
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const location = response.headers.get("location");
    const next = location && redirects < MAX_REDIRECTS && URL.parse(location, url.href);
    if (!next || (isPrivateAddress(next.href) && !isPrivateAddress(base)))
      throw refusal(response.status, `${repository} at ${ref}`);
    url = next;
  }
}

/** The commit that a ref points at. */
export async function resolveRef(context: Context, repository: Repository, ref: string): Promise<string> {
  const { body } = await get(context, repository, "commits", ref);
  const sha = (await readAtMost(body, MEGABYTE))?.trim() ?? "";
  if (/^[0-9a-f]{40,64}$/.test(sha)) return sha;
  throw new Failure("upstream_invalid", "The Git host did not name a commit. Check PATCHBAY_GITHUB_API_URL.");
}

export async function download(context: Context, repository: Repository, ref: string): Promise<Folder> {
  const { body } = await get(context, repository, "tarball", ref);
  const { files } = await unpackTarGz(body ?? new Blob([]).stream(), MAX_MEGABYTES);
  return subfolder(files, wrapperOf(files));
}
