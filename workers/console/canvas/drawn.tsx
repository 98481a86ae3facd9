import { type Content, contentOf, MAX_COLUMNS, type Payload } from "../../../core/canvas/blocks.ts";
import { readableJson } from "../../../core/json.ts";
import { Code } from "../ui/code.tsx";
import { count } from "../ui/figures.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Diagram } from "./diagram/diagram.tsx";
import { Html } from "./html.tsx";
import { Picture } from "./picture.tsx";
import { Pie } from "./pie.tsx";
import { Plot } from "./plot.tsx";
import { figure } from "./series.tsx";

/** A report can be larger than a page should be. Its download has the rest. */
const SHOWN = { items: 1000, characters: 512 * 1024 };

function Rest({ of, shown, noun }: { of: { length: number }; shown: number; noun: string }) {
  return of.length > shown ? (
    <small>{`The first ${count(shown)} of ${count(of.length)} ${noun}.`}</small>
  ) : null;
}

const cellText = (cell: unknown): string =>
  cell === null || cell === undefined ? "" : typeof cell === "object" ? JSON.stringify(cell) : String(cell);

function Sheet({ columns, rows }: Payload<"table">) {
  const shown = rows.slice(0, SHOWN.items);
  const alignments = columns.map((_, at) =>
    shown.every((row) => typeof (row[at] ?? 0) === "number") ? "align-right" : undefined,
  );
  return (
    <>
      <div class="sheet" tabindex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((column, at) => (
                <th scope="col" class={alignments[at]}>
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr>
                {row.slice(0, MAX_COLUMNS).map((cell, at) => (
                  <td class={alignments[at]}>{cellText(cell)}</td>
                ))}
                {row.length < columns.length && <td colspan={columns.length - row.length} />}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Rest of={rows} shown={SHOWN.items} noun="rows" />
    </>
  );
}

function Tiles({ tiles }: Payload<"kpi">) {
  return (
    <>
      <dl class="tiles">
        {tiles.slice(0, SHOWN.items).map(({ label, value, unit }) => (
          <div>
            <dt>{label}</dt>
            <dd>
              {typeof value === "number" ? figure(value) : (value ?? "–")} {unit && <span>{unit}</span>}
            </dd>
          </div>
        ))}
      </dl>
      <Rest of={tiles} shown={SHOWN.items} noun="tiles" />
    </>
  );
}

function Timeline({ events }: Payload<"timeline">) {
  return (
    <>
      <ol class="events">
        {events.slice(0, SHOWN.items).map(({ ts, label, detail }) => (
          <li>
            <small>{String(ts).replace(/^([\d-]{10})T(\d\d:\d\d)[\d:.]*Z$/, "$1 $2 UTC")}</small>
            <strong>{label}</strong>
            {detail && <p class="muted written">{detail}</p>}
          </li>
        ))}
      </ol>
      <Rest of={events} shown={SHOWN.items} noun="events" />
    </>
  );
}

function fenceContent(language: string, text: string): Content | undefined {
  if (language === "mermaid") return contentOf("diagram", { mermaid: text });
  if (language !== "chart" && language !== "kpi" && language !== "table") return undefined;
  try {
    return contentOf(language, JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A fence that does not hold what its name promises stays code. */
function drawFence(language: string, text: string) {
  const content = fenceContent(language, text);
  return content && <Drawn content={content} />;
}

/** Markdown from an agent, with its fences drawn. */
export function RichText({ text }: { text: string }) {
  return (
    <>
      <Markdown text={text.slice(0, SHOWN.characters)} fence={drawFence} />
      <Rest of={text} shown={SHOWN.characters} noun="characters" />
    </>
  );
}

function Chart(chart: Payload<"chart">) {
  if (chart.series.every(({ points }) => points.length === 0))
    return <p class="muted">This chart has no data.</p>;
  const { type, series } = chart;
  return type === "pie" || type === "donut" ? <Pie {...{ type, series }} /> : <Plot {...{ type, series }} />;
}

/** `served` is where the page serves the agent's file that an image names. */
export function Drawn({ content: { kind, payload }, served }: { content: Content; served?: string }) {
  switch (kind) {
    case "table":
      return <Sheet columns={payload.columns} rows={payload.rows} />;
    case "kpi":
      return <Tiles tiles={payload.tiles} />;
    case "markdown":
      return <RichText text={payload.markdown} />;
    case "timeline":
      return <Timeline events={payload.events} />;
    case "chart":
      return <Chart type={payload.type} series={payload.series} />;
    case "diagram":
      return <Diagram source={payload.mermaid} />;
    case "html":
      return <Html html={payload.html} />;
    case "image":
      return (
        <figure>
          <Picture src={payload.src} label={payload.caption} served={served} />
          {payload.caption && <figcaption class="muted">{payload.caption}</figcaption>}
        </figure>
      );
    case "json": {
      const text = readableJson(payload);
      return (
        <>
          <Code label="the JSON" text={text.slice(0, SHOWN.characters)} />
          <Rest of={text} shown={SHOWN.characters} noun="characters" />
        </>
      );
    }
  }
}
