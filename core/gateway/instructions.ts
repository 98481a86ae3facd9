/** Claude Code, for one, cuts a server's instructions here. */
const LIMIT = 2048;
/** A section shorter than this would say nothing. */
const MIN_SECTION = 100;
const SEPARATOR = "\n\n";

export function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

/** Joins texts within the limit. Each has an equal share, and what a short one leaves goes to the longer ones. */
export function mergeInstructions(sections: string[]): string {
  const shortestFirst = [...sections.entries()].sort(([, a], [, b]) => a.length - b.length);
  const kept = new Map<number, string>();
  let room = LIMIT + SEPARATOR.length;
  for (const [rank, [index, text]] of shortestFirst.entries()) {
    const share = Math.max(MIN_SECTION, Math.floor(room / (sections.length - rank)) - SEPARATOR.length);
    const section = cut(text, share);
    room -= section.length + SEPARATOR.length;
    if (room < 0) break;
    kept.set(index, section);
  }
  return sections.flatMap((_, index) => kept.get(index) ?? []).join(SEPARATOR);
}
