import { expect, test } from "vitest";
import { gatewayFetch } from "../support/clients/rest.ts";

test("the health check needs no key", async () => {
  const response = await gatewayFetch("/health");
  expect(response.status).toBe(200);
  expect(await response.json()).toMatchObject({ status: "ok" });
});
