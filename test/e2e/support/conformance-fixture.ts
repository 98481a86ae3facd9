// The tools, prompts and resources that the conformance suite's server scenarios ask for by name.
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { NAME_FORM, ROOTS, SAMPLE } from "../../support/upstream/asking.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const BYTES = Buffer.from("fixture").toString("base64");
const text = (text: string) => ({ type: "text", text });
const image = { type: "image", data: BYTES, mimeType: "image/png" };
const embedded = (uri: string) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Inside" },
});
const refusal = (code: number, message: string, data?: object) =>
  Object.assign(new Error(message), { code, data });
const form = (properties: object) => ({
  method: "elicitation/create",
  params: { message: "Fill this in", requestedSchema: { type: "object", properties } },
});

const notifying =
  (method: string, paramsOf: (step: number, meta) => object) =>
  async (_args, { notify, meta }) => {
    for (const step of [0, 50, 100]) {
      await notify(method, paramsOf(step, meta));
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return "Done";
  };

const EITHER = {
  test_simple_text: () => "Some text",
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: "audio", data: BYTES, mimeType: "audio/wav" }] }),
  test_embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
  test_multiple_content_types: () => ({ content: [text("Mixed"), image, embedded("test://mixed")] }),
  test_error_handling: () => ({ isError: true, content: [text("It went wrong")] }),
  test_tool_with_progress: notifying("notifications/progress", (progress, meta) => ({
    progressToken: meta?.progressToken,
    progress,
    total: 100,
  })),
};

const asks =
  (question) =>
  async (_args, { context }) =>
    JSON.stringify(await context.sendRequest(question, ResultSchema));
const choices = ["a", "b", "c"];
const titled = choices.map((choice) => ({ const: choice, title: choice.toUpperCase() }));

const LEGACY = {
  test_tool_with_logging: notifying("notifications/message", (step) => ({
    level: "info",
    data: `At ${step}`,
  })),
  test_sampling: asks(SAMPLE),
  test_elicitation: asks(form({ username: { type: "string" }, email: { type: "string" } })),
  test_elicitation_sep1034_defaults: asks(
    form({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  ),
  test_elicitation_sep1330_enums: asks(
    form({
      untitledSingle: { type: "string", enum: choices },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: choices, enumNames: ["A", "B", "C"] },
      untitledMulti: { type: "array", items: { type: "string", enum: choices } },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  ),
};

/** Asks each set of questions in a round of its own, and then gives `done`. */
function inRounds({ mcpReq }, rounds: object[], stateful: boolean, done: unknown = "state-ok") {
  const state = mcpReq.requestState();
  if (state !== undefined && !/^round-\d$/.test(state)) throw refusal(-32602, "The state was altered");
  let round = Number(state?.at(-1) ?? 0);
  if (Object.keys(rounds[round]).every((key) => mcpReq.inputResponses?.[key])) round += 1;
  if (round === rounds.length) return done;
  return {
    resultType: "input_required",
    inputRequests: rounds[round],
    requestState: stateful ? `round-${round}` : undefined,
  };
}
const once =
  (questions: object) =>
  (_args, { context }) =>
    inRounds(context, [questions], false);
const keepingState =
  (...rounds: object[]) =>
  (_args, { context }) =>
    inRounds(context, rounds, true);

const MODERN = {
  test_input_required_result_elicitation: once({ user_name: NAME_FORM }),
  test_input_required_result_sampling: once({ capital_question: SAMPLE }),
  test_input_required_result_list_roots: once({ client_roots: ROOTS }),
  test_input_required_result_capabilities: once({ greeting: SAMPLE }),
  test_input_required_result_request_state: keepingState({ confirm: NAME_FORM }),
  test_input_required_result_tampered_state: keepingState({ confirm: NAME_FORM }),
  test_input_required_result_multiple_inputs: keepingState({
    user_name: NAME_FORM,
    greeting: SAMPLE,
    client_roots: ROOTS,
  }),
  test_input_required_result_multi_round: keepingState({ step1: NAME_FORM }, { step2: NAME_FORM }),
  test_missing_capability: once({ greeting: SAMPLE }),
  test_streaming_elicitation: once({ user_name: NAME_FORM }),
  test_logging_tool: async (_args, { context }) => {
    await context.mcpReq.log("info", "Only for those who ask");
    return "Done";
  },
};

const said = (...blocks: object[]) => ({ messages: blocks.map((content) => ({ role: "user", content })) });
const PROMPTS = {
  test_simple_prompt: () => said(text("A prompt")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => said(text(`${arg1} ${arg2}`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => said(embedded(resourceUri)),
  test_prompt_with_image: () => said(image, text("Describe it")),
  test_input_required_result_prompt: (_args, context) =>
    inRounds(context, [{ user_context: NAME_FORM }], false, said(text("With context"))),
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Some text" },
  "test://static-binary": { mimeType: "image/png", blob: BYTES },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched" },
};

export async function startConformanceFixture(modern: boolean) {
  const prompts = Object.keys(PROMPTS);
  const described = (name: string) => ({ name, description: `The fixture's ${name}` });
  const handlers = {
    "prompts/list": () => ({ prompts: prompts.map(described) }),
    "prompts/get": ({ name, arguments: args = {} }, context) => PROMPTS[name](args, context),
    "completion/complete": () => ({ completion: { values: ["paris"] } }),
    "resources/list": () => ({
      resources: Object.keys(RESOURCES).map((uri) => ({ uri, ...described(uri) })),
    }),
    "resources/templates/list": () => ({
      resourceTemplates: [{ uriTemplate: "test://template/{id}/data", ...described("template") }],
    }),
    "resources/read": ({ uri }) => {
      const content = uri.startsWith("test://template/")
        ? { mimeType: "text/plain", text: uri }
        : RESOURCES[uri];
      if (!content) throw refusal(-32602, "Resource not found", { uri });
      return { contents: [{ uri, ...content }] };
    },
  };
  const triggers = {
    test_trigger_tool_change() {
      fixture.tools.push(described(`added_${fixture.tools.length}`));
      fixture.announce.toolsChanged();
      return "Changed";
    },
    test_trigger_prompt_change() {
      prompts.push(`added_${prompts.length}`);
      fixture.announce.promptsChanged();
      return "Changed";
    },
  };
  const tools = { ...EITHER, ...(modern ? { ...MODERN, ...triggers } : LEGACY) };
  const fixture = await startUpstream({
    kind: modern ? "modern" : "sessions",
    reply: modern ? "json" : "sse",
    tools: Object.entries(tools).map(([name, run]) => ({ ...described(name), run })),
    capabilities: {
      prompts: { listChanged: true },
      resources: { subscribe: true },
      completions: {},
      logging: {},
    },
    extend(server) {
      if (!modern)
        server.fallbackRequestHandler = async ({ method, params }) => handlers[method]?.(params) ?? {};
      for (const [method, handle] of modern ? Object.entries(handlers) : [])
        server.setRequestHandler(method, ({ params }, context) => handle(params, context));
    },
  });
  return fixture;
}
