import {
  CompleteRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ReadResourceRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { UpstreamOptions } from "./start.ts";

interface Library extends UpstreamOptions {
  resources?: string[];
  templates?: string[];
  prompts?: string[];
  completes?: boolean;
}

/**
 * Options for an upstream with resources, prompts and completion. Every answer starts with `label`, which shows who
 * gave it. Any URI can be read unless it has "missing" in it.
 */
export function library(label: string, options: Library = {}): UpstreamOptions {
  const { resources = [], templates = [], prompts = [], completes = true, ...rest } = options;
  const read = ({ uri }) => {
    if (uri.includes("missing")) throw Object.assign(new Error("No such page"), { code: -32002 });
    return { contents: [{ uri, text: `${label} ${uri}` }] };
  };
  const prompt = ({ name, arguments: args = {} }) => ({
    messages: [{ role: "user", content: { type: "text", text: `${label} ${name} ${JSON.stringify(args)}` } }],
  });
  const complete = ({ ref, argument }) => ({
    completion: { values: [`${label} ${ref.name ?? ref.uri} ${argument.value}`] },
  });
  const handlers = [
    [ListResourcesRequestSchema, () => ({ resources: resources.map((uri) => ({ uri, name: label })) })],
    [
      ListResourceTemplatesRequestSchema,
      () => ({ resourceTemplates: templates.map((uriTemplate) => ({ uriTemplate, name: label })) }),
    ],
    [ReadResourceRequestSchema, read],
    [ListPromptsRequestSchema, () => ({ prompts: prompts.map((name) => ({ name, description: label })) })],
    [GetPromptRequestSchema, prompt],
    ...(completes ? [[CompleteRequestSchema, complete]] : []),
  ];
  return {
    capabilities: { resources: {}, prompts: {}, ...(completes && { completions: {} }) },
    extend(server) {
      for (const [schema, answer] of handlers) {
        const method = rest.kind === "modern" ? schema.shape.method.value : schema;
        server.setRequestHandler(method, ({ params }) => answer(params));
      }
    },
    ...rest,
  };
}
