import { Failure } from "./failure.ts";

/** From now on Ctrl-C, SIGTERM and a closed terminal abort this signal, and leave it to the command to end. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(name, () => controller.abort(new Failure(`Stopped by ${name}.`)));
  return controller.signal;
}
