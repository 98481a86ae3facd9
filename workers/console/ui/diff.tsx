import { diffWordsWithSpace } from "diff";

const MAX_EDITED_WORDS = 200;

/** A line, with the words marked that the line it replaces, or is replaced by, does not have. */
function marked(line: string, other: string | undefined) {
  const parts =
    other && diffWordsWithSpace(other.slice(1), line.slice(1), { maxEditLength: MAX_EDITED_WORDS });
  if (!parts) return line;
  const own = parts.filter(({ removed }) => !removed);
  return [line[0], ...own.map(({ value, added }) => (added ? <mark>{value}</mark> : value))];
}

/** A unified diff. The signs stay, so that colour is not all that tells the lines apart. */
export function Diff({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n");
  const sign = (at: number) => lines[at]?.[0];
  const replacesOne = (at: number) =>
    sign(at) === "-" && sign(at + 1) === "+" && sign(at - 1) !== "-" && sign(at + 2) !== "+";
  return (
    <pre class="diff">
      {lines.map((line, at) => {
        if (sign(at) === "-") return <del>{marked(line, replacesOne(at) ? lines[at + 1] : undefined)}</del>;
        if (sign(at) === "+")
          return <ins>{marked(line, replacesOne(at - 1) ? lines[at - 1] : undefined)}</ins>;
        if (sign(at) === "@") return at > 0 && <span class="muted">⋯</span>;
        return <span>{line}</span>;
      })}
    </pre>
  );
}
