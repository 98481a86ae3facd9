import { Failure } from "../failure.ts";
import { isPrivateAddress } from "../upstream/address.ts";
import { masked } from "../upstream/mask.ts";
import { outbound } from "../upstream/outbound.ts";
import { clip } from "./fields.ts";
import { unanswered } from "./refusal.ts";
import type { Repository } from "./repository.ts";

const TIMEOUT_MS = 60_000;
/** A log can be far larger than a Worker's memory. What matters is at its end. */
const KEPT_CHARACTERS = 4_000_000;
const MAX_LINE = 500;
const MAX_PAGE_CHARACTERS = 60_000;
const MAX_ERRORS = 10;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours start with the escape character
const NOISE = /^\d{4}-\d\d-\d\dT[\d:.]+Z |\u001b\[[\d;]*m/gm;

export const plainLines = (log: string): string[] => log.replace(NOISE, "").trimEnd().split(/\r?\n/);

async function download(link: string): Promise<string> {
  const response = await outbound(link, {
    method: "GET",
    headers: {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  let kept = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    kept += chunk;
    if (kept.length > 2 * KEPT_CHARACTERS) kept = kept.slice(-KEPT_CHARACTERS);
  }
  return kept;
}

/** A job's log, without times and colours. It comes from another origin, by a link that takes no token. */
export async function linesOf({ github, at, credential }: Repository, job_id: number): Promise<string[]> {
  const { headers } = await github.request("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", {
    ...at,
    job_id,
  });
  const link = URL.parse(headers.location ?? "")?.href;
  if (!link || (isPrivateAddress(link) && !isPrivateAddress(credential.baseUrl)))
    throw new Failure("upstream_invalid", "GitHub gave no public address for the log.");
  const log = await download(link).catch(() => {
    throw unanswered(false, "did not send the log");
  });
  return plainLines(masked(log, credential.mask));
}

/** Pages backwards from the end. */
export function excerptOf(
  all: string[],
  wanted: { lines: number; skip: number; search?: string | undefined },
) {
  const sought = wanted.search?.toLowerCase();
  const found = sought ? all.filter((line) => line.toLowerCase().includes(sought)) : all;
  const end = Math.max(0, found.length - wanted.skip);
  const page: string[] = [];
  let room = MAX_PAGE_CHARACTERS;
  for (const line of found.slice(Math.max(0, end - wanted.lines), end).reverse()) {
    if (room < 0) break;
    page.unshift(clip(line, MAX_LINE));
    room -= Math.min(line.length, MAX_LINE);
  }
  const errors = all.filter((line) => line.startsWith("##[error]")).slice(0, MAX_ERRORS);
  return {
    errors: errors.map((line) => clip(line.slice("##[error]".length), MAX_LINE)),
    log: page.join("\n"),
    next_skip: end > page.length ? wanted.skip + page.length : null,
  };
}
