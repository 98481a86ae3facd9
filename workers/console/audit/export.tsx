import type { exportCalls } from "../../../core/exports/operations.ts";
import { ask, useVisit, type Visit, withQuery } from "../visit.ts";
import { queryFor } from "./search.tsx";

/** Links to all that the page's filters match, whichever page of it is open. */
export function ExportLinks({ from }: { from: string }) {
  const query = useVisit().req.query();
  return (
    <>
      {["csv", "jsonl"].map((format) => (
        <a class="button" href={withQuery(`${from}/export`, { ...query, cursor: null, format })}>
          Export {format.toUpperCase()}
        </a>
      ))}
    </>
  );
}

export function exporting(operation: typeof exportCalls): (visit: Visit) => Promise<Response> {
  return (visit) => ask(visit, operation, queryFor(visit, operation));
}
