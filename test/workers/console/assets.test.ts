import { expect, test } from "vitest";
import { ASSETS } from "../../../workers/console/assets.ts";
import { gatewayFetch } from "../../support/clients/rest.ts";

test.each([
  ["styles", "text/css", "color-scheme"],
  ["script", "text/javascript", "addEventListener"],
  ["logo", "image/svg+xml", "<svg"],
])("the Worker itself serves the console's %s, to be kept for good", async (name, type, part) => {
  const response = await gatewayFetch(ASSETS[name].path);

  expect(response.headers.get("content-type")).toContain(type);
  expect(response.headers.get("cache-control")).toContain("immutable");
  expect(await response.text()).toContain(part);
});
