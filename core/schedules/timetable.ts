import { Cron } from "croner";
import { z } from "zod";
import { invalidField } from "../failure.ts";

export interface Timetable {
  cronExpression: string;
  timezone: string;
}

/** The library would take anything with a colon for a date. */
export const cronExpression = z
  .string()
  .trim()
  .max(200)
  .regex(/^[^:]+$/, 'Give five fields, such as "0 9 * * 1-5"')
  .describe('Minute, hour, day of month, month and day of week, such as "0 9 * * 1-5"');

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const timezone = z
  .string()
  .trim()
  .refine(isTimeZone, 'Unknown time zone. Give an IANA name, such as "Europe/Berlin"');

/** The first fire after a time. It throws, naming the field, if there is none. */
export function nextFire({ cronExpression, timezone }: Timetable, after: number): number {
  let next: Date | null;
  try {
    next = new Cron(cronExpression, { timezone, mode: "5-part" }).nextRun(new Date(after));
  } catch (error) {
    throw invalidField("cron_expression", (error as Error).message.replace(/^CronPattern: /, ""));
  }
  if (!next) throw invalidField("cron_expression", "No date matches it, so it would never fire");
  return next.getTime();
}
