import { asObject, parseJson } from "../../json.ts";
import { preparedList } from "../prepared-list.ts";
import type { Method } from "../request.ts";
import { publishedTemplate, publishedUri, shelfOf } from "./shelf.ts";

function shelfList(
  member: string,
  kind: "resources" | "templates",
  key: string,
  publish: typeof publishedUri,
): Method {
  return preparedList(member, (view) => {
    const shelf = shelfOf(view);
    return shelf.holdings.flatMap((holding) =>
      holding[kind].map(({ name, definition }) => ({
        ...asObject(parseJson(definition)),
        [key]: publish(shelf, holding.source, name),
      })),
    );
  });
}

export const listResources = shelfList("resources", "resources", "uri", publishedUri);
export const listTemplates = shelfList("resourceTemplates", "templates", "uriTemplate", publishedTemplate);
