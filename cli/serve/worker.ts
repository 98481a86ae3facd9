import { basename, dirname, join } from "node:path";
import { getCACertificates } from "node:tls";
import type { Bundle } from "../bundle.ts";
import type { Settings } from "./settings.ts";

export const HOST = "127.0.0.1";

/**
 * Miniflare sends every `fetch` through a Worker of its own, to imitate image resizing, and that doubles the cost
 * of forwarding a call. This puts the network itself behind `fetch`, as it is on Cloudflare.
 */
function withDirectFetch(bundle: Bundle): Bundle {
  const main = `${bundle.modules[0]?.path}`;
  const entry = `./${basename(main)}`;
  const module = (name: string, contents: string) =>
    ({ type: "ESModule", path: join(dirname(main), name), contents }) as const;
  const tlsOptions = { trustBrowserCas: true, trustedCertificates: getCACertificates("extra") };
  return {
    ...bundle,
    serviceBindings: {
      ...bundle.serviceBindings,
      NETWORK: { network: { allow: ["public", "private", "240.0.0.0/4"], tlsOptions } },
    },
    modules: [
      module(
        "local.js",
        `import "./fetch.js"; export * from "${entry}"; export { default } from "${entry}";`,
      ),
      module(
        "fetch.js",
        'import { env } from "cloudflare:workers"; globalThis.fetch = env.NETWORK.fetch.bind(env.NETWORK);',
      ),
      ...bundle.modules,
    ],
  };
}

/**
 * The bundle as it runs on this machine, listening on `port` if there is one. A direct socket serves several
 * times the requests of Miniflare's own port, which passes each one through another Worker.
 */
export function localWorker(bundle: Bundle, settings: Settings, port?: number): Bundle {
  return {
    ...withDirectFetch(bundle),
    bindings: { ...bundle.bindings, ...settings, PATCHBAY_LOCAL: "true" },
    unsafeDirectSockets: port === undefined ? [] : [{ host: HOST, port }],
  };
}
