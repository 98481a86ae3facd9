import { z } from "zod";
import { httpUrl } from "../calls/fields.ts";

/** A server's row is read whenever its workspace's directory is, so a larger document has to be hosted. */
const MAX_TEXT_LENGTH = 256 * 1024;

/** A document has several lines, or is a JSON object. */
export const isAddress = (source: string): boolean => !/^\{|[\r\n]/.test(source);

export const documentSource = z
  .string()
  .trim()
  .max(MAX_TEXT_LENGTH, "Give the address of a document that is over 256 KB")
  .superRefine((source, check) => {
    const problem = isAddress(source) && httpUrl.safeParse(source).error?.issues[0]?.message;
    if (problem) check.addIssue(problem);
  })
  .describe(
    "For a REST API: the address of its OpenAPI 3 document, or its text. `url` is then the API's base",
  );
