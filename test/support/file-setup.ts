// The Worker, and the part that it loads on first use, are loaded here so that no test's time-out pays for them.
import "cloudflare:test";
import "../../workers/app.ts";
import { afterAll } from "vitest";
import { closeTunnels } from "./http/tunnel-client.ts";

afterAll(closeTunnels);
