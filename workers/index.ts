export { Database } from "../durable-objects/database.ts";

export default {
  fetch(request: Request): Response {
    const found = new URL(request.url).pathname === "/health";
    return found ? Response.json({ status: "ok" }) : new Response("Not found", { status: 404 });
  },
};
