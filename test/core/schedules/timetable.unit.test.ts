import { expect, test } from "vitest";
import { nextFire } from "../../../core/schedules/timetable.ts";

function fires(cronExpression: string, timezone: string, from: string, count: number) {
  let at = Date.parse(from);
  return Array.from({ length: count }, () => {
    at = nextFire({ cronExpression, timezone }, at);
    return new Date(at).toISOString().slice(5, 16);
  });
}

test("nine o'clock stays nine o'clock when the clocks change", () => {
  expect(fires("0 9 * * *", "Europe/Berlin", "2027-03-27T00:00Z", 2)).toEqual(["03-27T08:00", "03-28T07:00"]);
});

test("a time that spring skips fires when the gap ends", () => {
  expect(fires("30 2 * * *", "America/New_York", "2027-03-14T00:00Z", 2)).toEqual([
    "03-14T07:00",
    "03-15T06:30",
  ]);
});

test("a time that autumn repeats fires once, and an interval keeps its pace", () => {
  expect(fires("30 1 * * *", "US/Eastern", "2027-11-07T00:00Z", 2)).toEqual(["11-07T05:30", "11-08T06:30"]);
  expect(fires("0 * * * *", "US/Eastern", "2027-11-07T04:30Z", 3)).toEqual([
    "11-07T05:00",
    "11-07T06:00",
    "11-07T07:00",
  ]);
});

test("days of the week count from Sunday, as 0 or 7", () => {
  for (const sunday of ["0", "7", "SUN"])
    expect(fires(`0 0 * * ${sunday}`, "UTC", "2027-01-01T00:00Z", 1)).toEqual(["01-03T00:00"]);
});
