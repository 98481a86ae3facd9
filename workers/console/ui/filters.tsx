import type { PropsWithChildren } from "hono/jsx";
import type { Failure } from "../../../core/failure.ts";
import { useVisit } from "../visit.ts";
import { CurrentForm } from "./form.tsx";

/** A form whose fields are the page's query, so that every view of a list has an address. */
export function Filters({ failure, children }: PropsWithChildren<{ failure?: Failure }>) {
  const { req } = useVisit();
  const posted = new FormData();
  for (const [name, value] of Object.entries(req.query())) if (value) posted.set(name, value);
  return (
    <form class="filters" method="get" action={req.path}>
      <CurrentForm value={{ id: "filter", posted, errors: failure?.fields ?? {} }}>{children}</CurrentForm>
      <div class="row">
        <button type="submit" class="button">
          Filter
        </button>
        {[...posted].length > 0 && (
          <a class="button quiet" href={req.path}>
            Clear
          </a>
        )}
      </div>
    </form>
  );
}
