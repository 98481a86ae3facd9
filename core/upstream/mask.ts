const MASKED = "[redacted]";
/** Masking anything shorter would damage ordinary text more than it would protect. */
export const MIN_SECRET_LENGTH = 6;
/** The most that a character grows by when escaped: three percent-encoded bytes. */
const MAX_ESCAPED_LENGTH = 9;

/** Finds a credential in what a server sends back. */
export interface Mask {
  pattern: RegExp;
  /** No match is longer than this. */
  reach: number;
}

const eitherCase = (hex: string): string =>
  hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** Matches one character as it is, encoded for a URL, or escaped for JSON once or twice. */
function anyForm(character: string): string {
  if (/[a-z0-9]/i.test(character)) return character;
  const hex = character.charCodeAt(0).toString(16).padStart(4, "0");
  const percent = eitherCase(Buffer.from(character).toString("hex").replace(/../g, "%$&"));
  return `(?:\\\\{0,3}\\u${hex}|\\\\{1,3}u${eitherCase(hex)}|${percent}${character === " " ? "|\\+" : ""})`;
}

export function maskOf(secrets: readonly string[]): Mask | undefined {
  const longestFirst = [...new Set(secrets)]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  const [longest] = longestFirst;
  if (!longest) return undefined;
  const pattern = new RegExp(
    longestFirst.map((secret) => secret.split("").map(anyForm).join("")).join("|"),
    "g",
  );
  return { pattern, reach: longest.length * MAX_ESCAPED_LENGTH };
}

export function masked(text: string, mask: Mask | undefined): string {
  return mask ? text.replace(mask.pattern, MASKED) : text;
}

/** Masks text that comes in chunks, holding back the end of each in case a secret runs on into the next. */
export function chunkMasker(mask: Mask | undefined): (chunk: string, last: boolean) => string {
  if (!mask) return (chunk) => chunk;
  let held = "";
  return (chunk, last) => {
    const text = masked(held + chunk, mask);
    // No secret spans a line, so a finished event is never held up.
    const tail = text.slice(-mask.reach);
    const lineEnd = Math.max(tail.lastIndexOf("\n"), tail.lastIndexOf("\r")) + 1;
    let cut = last ? text.length : text.length - tail.length + lineEnd;
    if ((text.codePointAt(cut - 1) ?? 0) > 0xffff) cut -= 1;
    held = text.slice(cut);
    return text.slice(0, cut);
  };
}
