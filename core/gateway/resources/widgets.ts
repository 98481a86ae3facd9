import { asObject, type JsonObject } from "../../json.ts";

/** `holder[key]` is `uri`. */
interface Reference {
  holder: JsonObject;
  key: string;
  uri: string;
}

/** Where a tool's definition names its `ui://` resource: in MCP Apps' form, its older flat one, or OpenAI's. */
export function widgetReferences(definition: JsonObject): Reference[] {
  const meta = asObject(definition._meta);
  const places: [JsonObject, string][] = [
    [asObject(meta.ui), "resourceUri"],
    [meta, "ui/resourceUri"],
    [meta, "openai/outputTemplate"],
  ];
  return places.flatMap(([holder, key]) => {
    const uri = holder[key];
    return typeof uri === "string" && uri.startsWith("ui://") ? { holder, key, uri } : [];
  });
}
