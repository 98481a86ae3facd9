import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { newCredential, newWorkspace } from "../../support/setup.ts";

export const SECRET = "shop-0123456789-secret";

export const SHOP = `openapi: 3.0.3
paths:
  /shelves/{shelf}/items:
    parameters: [$ref: "#/components/parameters/shelf"]
    get:
      operationId: items/list
      summary: List items
      parameters:
        - { name: q, in: query, schema: { type: string } }
        - { name: tag, in: query, schema: { type: array } }
        - { name: "ids[]", in: query, explode: false, schema: { type: array } }
        - { name: where, in: query, style: deepObject, schema: { type: object } }
        - { name: extra, in: query, schema: { type: object } }
        - { name: key, in: query }
        - { name: shelf, in: header }
        - { name: X-Key, in: header }
        - { name: Authorization, in: header }
    post:
      operationId: add
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } }
  /orders:
    post: { operationId: order, requestBody: { content: { application/x-www-form-urlencoded: {} } } }
    put: { operationId: upload, requestBody: { content: { multipart/form-data: {} } } }
    delete: { operationId: order }
    patch: { parameters: [$ref: "other.yaml#/id"] }
components:
  parameters:
    shelf: { name: shelf, in: path, required: true, schema: { type: string } }
  schemas:
    Item:
      type: object
      required: [id, name]
      properties:
        id: { type: integer, readOnly: true }
        name: { type: string, nullable: true, example: Tea }
        price: { type: number, minimum: "0", exclusiveMinimum: true }
        parts: { type: array, items: { $ref: "#/components/schemas/Item" } }
`;

/** A registered REST API, "shop", that serves its own document. Set `state.document` to change that. */
export async function newShop({
  answer = (_request: Request) => Response.json({ ok: true }),
  document = SHOP,
  credential = [{ token: SECRET }, "bearer"] as [object, string],
  fields = {},
} = {}) {
  const state = { document };
  const api = await serve((request, { url, method }) => {
    if (url.pathname === "/openapi") return new Response(state.document);
    return method === "HEAD" ? new Response(null, { status: 404 }) : answer(request);
  });
  const team = await newWorkspace();
  const registered = await ok(
    team.post("/api/servers", {
      name: "shop",
      url: new URL("/v1/", api.url).href,
      openapi: new URL("/openapi", api.url).href,
      credential: await newCredential(team, ...credential),
      ...fields,
    }),
  );
  const call = (tool: string, args = {}) => rpcClient(team).call(`shop__${tool}`, args);
  const calls = () =>
    api.requests.filter(({ url, method }) => method !== "HEAD" && url.pathname !== "/openapi");
  return { team, api, state, registered, call, calls };
}
