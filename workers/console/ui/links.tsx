import { useVisit, withQuery } from "../visit.ts";
import { type Option, pairOf } from "./fields.tsx";
import { Icon } from "./icon.tsx";

export function AddLink({ href, label }: { href: string; label: string }) {
  return (
    <a class="button primary" href={href}>
      <Icon name="plus" />
      {label}
    </a>
  );
}

/** Links that set one parameter of this page's query. */
export function Switch({
  name,
  options,
  chosen,
}: {
  name: string;
  options: readonly Option[];
  chosen: string;
}) {
  const { req } = useVisit();
  return (
    <nav class="switch" aria-label={name}>
      {options.map(pairOf).map(([option, label]) => (
        <a
          href={withQuery(req.path, { ...req.query(), [name]: option })}
          aria-current={option === chosen ? "true" : undefined}
        >
          {label}
        </a>
      ))}
    </nav>
  );
}
