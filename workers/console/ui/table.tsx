import type { Child } from "hono/jsx";
import { useVisit, withQuery } from "../visit.ts";
import { Empty } from "./feedback.tsx";

export interface Column<Row> {
  label: string;
  cell(row: Row): Child;
  /** Numbers stand to the right. So do actions, whose heading only a screen reader gets. */
  kind?: "number" | "actions";
}

interface Props<Row> {
  rows: readonly Row[];
  columns: readonly Column<NoInfer<Row>>[];
  empty: Child;
  /** For a sifted history, its next cursor. A page of one can be empty although others are not. */
  next?: string | null;
}

function inPlaceOfRows(empty: Child, next: string | null | undefined): Child {
  if (next)
    return (
      <Empty icon="clock" title="None in this part of the history">
        The next page looks further back.
      </Empty>
    );
  const isPastOthers = next === null && useVisit().req.query("cursor");
  return isPastOthers ? <Empty icon="clock" title="Nothing further back" /> : empty;
}

/** On a phone each row becomes a block, whose cells carry their labels. */
export function Table<Row>({ rows, columns, empty, next }: Props<Row>) {
  if (rows.length === 0) return <div class="table">{inPlaceOfRows(empty, next)}</div>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ label, kind }) => (
              <th scope="col" class={kind}>
                <span class={kind === "actions" ? "unseen" : undefined}>{label}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ label, cell, kind }) => (
                <td data-label={label} class={kind}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Links that move the `cursor` in the query and keep the rest of it. */
export function Paging({ path, next }: { path: string; next: string | null }) {
  const query = useVisit().req.query();
  if (!next && !query.cursor) return null;
  return (
    <nav class="row end" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={withQuery(path, { ...query, cursor: null })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" rel="next" href={withQuery(path, { ...query, cursor: next })}>
          Next page
        </a>
      )}
    </nav>
  );
}

/** Names and values. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, Child> }) {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
