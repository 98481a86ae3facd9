import { expect, test } from "vitest";
import { textReader } from "../../../core/upstream/text-reader.ts";

const MEGABYTE = 1024 * 1024;

/** A server that always has more to give, so that reading it never has to wait. */
const flood = () =>
  new ReadableStream({
    type: "bytes",
    pull: (controller) => controller.enqueue(new Uint8Array(128 * 1024).fill(120)),
  });

test("floods take turns with each other, and other work runs between any two turns", async () => {
  const steps = [];
  let flooding = true;
  async function drain(name) {
    const reader = textReader(flood());
    for (let read = 0; read < 4 * MEGABYTE; ) {
      read += (await reader.read()).bytes;
      if (read > 3 * MEGABYTE) steps.push(name);
    }
  }
  async function doOtherWork() {
    for (; flooding; steps.push("-")) await scheduler.wait(0);
  }

  const otherWork = doOtherWork();
  await Promise.all(["a", "b", "c"].map(drain));
  flooding = false;
  await otherWork;

  expect(steps.join("")).not.toMatch(/[abc]{2}/);
  expect(steps.join("").replaceAll("-", "")).toMatch(/^(abc){8,}$/);
});
