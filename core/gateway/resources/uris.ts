const SCHEME = "(?:[A-Za-z][A-Za-z0-9+.-]*:(?://)?)?";
const HEAD = new RegExp(`^${SCHEME}`);
const QUALIFIED = new RegExp(`^(${SCHEME})([a-z0-9-]+)\\.patchbay/(.*)$`, "s");

/** Writes a server's name into a URI or a template, scheme kept: `ui://card` becomes `ui://docs.patchbay/card`. */
export function qualify(server: string, uri: string): string {
  return uri.replace(HEAD, (head) => `${head}${server}.patchbay/`);
}

export function unqualify(qualified: string): { server: string; uri: string } | undefined {
  const [, head, server, rest] = QUALIFIED.exec(qualified) ?? [];
  return server ? { server, uri: `${head}${rest}` } : undefined;
}

/**
 * A URI template, cut at its expressions. Any text can stand for an expression: servers differ in what they accept
 * there, and routing needs to know only who might.
 */
export interface Pattern {
  start: string;
  middle: string[];
  /** Absent if the template has no expression. */
  end: string | undefined;
}

export function patternOf(template: string): Pattern {
  const [start = "", ...middle] = template.split(/\{[^{}]*\}/);
  const end = middle.pop();
  return { start, middle, end };
}

export function fits({ start, middle, end }: Pattern, uri: string): boolean {
  if (end === undefined) return uri === start;
  if (!uri.startsWith(start) || !uri.endsWith(end)) return false;
  let position = start.length;
  for (const literal of middle) {
    const found = uri.indexOf(literal, position);
    if (found < 0) return false;
    position = found + literal.length;
  }
  return position <= uri.length - end.length;
}

/** Whether some URI fits both. */
export function overlap(a: Pattern, b: Pattern): boolean {
  if (a.end === undefined) return fits(b, a.start);
  if (b.end === undefined) return fits(a, b.start);
  return (
    (a.start.startsWith(b.start) || b.start.startsWith(a.start)) &&
    (a.end.endsWith(b.end) || b.end.endsWith(a.end))
  );
}
