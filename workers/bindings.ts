import type { Platform } from "../core/platform.ts";

/** What every Hono route is given. */
export interface App {
  Bindings: { platform: Platform };
}
