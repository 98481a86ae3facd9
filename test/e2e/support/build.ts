import { loadBundle } from "../../../cli/bundle.ts";

/** Builds before the first test, so that no test's time-out pays for it. */
export default async function build() {
  await loadBundle();
}
