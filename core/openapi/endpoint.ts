/** The member of a tool's `_meta` that holds its endpoint, so that a call needs nothing but the stored tool. */
export const ENDPOINT = "patchbay/http";

export interface Parameter {
  /** Its name among the tool's arguments. */
  argument: string;
  name: string;
  in: "path" | "query" | "header";
  /** `json` stands for a parameter that has `content` in place of a style. */
  style?: string | undefined;
  explode?: boolean | undefined;
}

/** How a tool's arguments become a request. */
export interface Endpoint {
  method: string;
  path: string;
  parameters: Parameter[];
  /** The media type of the argument `body`. */
  body?: string | undefined;
}

export const isJsonType = (mediaType: string): boolean => /^[^;]*[/+]json\b/i.test(mediaType);
export const isFormType = (mediaType: string): boolean =>
  /^application\/x-www-form-urlencoded/i.test(mediaType);
export const isMultipartType = (mediaType: string): boolean => /^multipart\/form-data/i.test(mediaType);
