import { stringify } from "csv-stringify/sync";
import { toFailure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { log } from "../log.ts";

interface Format {
  mediaType: string;
  write(rows: JsonObject[], columns: string[], first: boolean): string;
}

export const FORMATS = {
  jsonl: {
    mediaType: "application/x-ndjson",
    write: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(""),
  },
  csv: {
    mediaType: "text/csv",
    write: (rows, columns, first) =>
      stringify(rows, {
        columns,
        header: first,
        // Without it Excel does not read the file as UTF-8.
        bom: first,
        record_delimiter: "windows",
        // Where the list separator is a semicolon, one in a bare cell would start another.
        quoted_string: true,
        escape_formulas: true,
      }),
  },
} satisfies Record<string, Format>;

export interface Page {
  rows: JsonObject[];
  /** Absent on the last page. */
  next?(): Promise<Page>;
}

/** Once the status has been sent, breaking the connection is the only way to say that the file is not whole. */
function breakOff(name: string, error: unknown): never {
  const failure = toFailure(error);
  log("warn", "export.interrupted", `An export of ${name} broke off: ${failure.message}`);
  throw failure;
}

/** A file that is written as it is read: the next page is fetched only once the reader has taken the one before. */
export function download(
  name: string,
  format: keyof typeof FORMATS,
  columns: string[],
  first: Page,
): Response {
  const { mediaType, write }: Format = FORMATS[format];
  let page = first;
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(write(page.rows, columns, true))),
    async pull(controller) {
      while (page.next) {
        page = await page.next().catch((error) => breakOff(name, error));
        if (page.rows.length > 0) return controller.enqueue(Buffer.from(write(page.rows, columns, false)));
      }
      controller.close();
    },
  });
  const day = new Date().toISOString().slice(0, 10);
  return new Response(body, {
    headers: {
      "content-type": `${mediaType}; charset=utf-8`,
      "content-disposition": `attachment; filename="patchbay-${name}-${day}.${format}"`,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    },
  });
}
