// Importing this loads the Worker, so that no test's time-out pays for it.
import "cloudflare:test";
import { afterAll } from "vitest";
import { closeTunnels } from "./http/tunnel-client.ts";

afterAll(closeTunnels);
