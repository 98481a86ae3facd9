// workerd looks for new requests only when it has nothing else to do, and a server that floods always gives it something.
import { MEGABYTE } from "../bounded.ts";

/** What a reply may send before it has to take turns, and then in each turn. */
const HEAD_START_BYTES = 2 * MEGABYTE;
const TURN_BYTES = 64 * 1024;

let issued = 0;
let served = 0;

/** Pauses once, and once more for each reply ahead. To await those replies would be to hang when one is torn down. */
async function takeTurn(): Promise<void> {
  const ticket = ++issued;
  for (let pauses = ticket - served; pauses > 0; pauses--) await scheduler.wait(0);
  served = Math.max(served, ticket);
}

/**
 * Counts the bytes of one reply, and says when it has to wait. The isolate's long replies go on one at a time, with
 * all other work in between, so however many there are, another call is held up by a single turn at each of its steps.
 */
export function pacer(): (bytes: number) => Promise<void> | undefined {
  let allowance = HEAD_START_BYTES;
  return (bytes) => {
    allowance -= bytes;
    if (allowance > 0) return undefined;
    allowance = TURN_BYTES;
    return takeTurn();
  };
}
