import { generateText } from "ai";
import { expect, test } from "vitest";
import { connectModel } from "../../../core/model/connect.ts";

// The real binding runs only on Cloudflare's network, so this one is a stand-in with its `run` method.
test("Workers AI without an address is reached through the binding", async () => {
  const asked = [];
  const ai = {
    async run(model, { messages }) {
      asked.push({ model, messages });
      return { response: "Hello", usage: { prompt_tokens: 7, completion_tokens: 2 } };
    },
  };
  const runtime = { type: "model", provider: "workers-ai", model: "@cf/meta/llama-3.1-8b-instruct" } as const;

  const model = await connectModel({ platform: { ai } } as never, runtime, runtime.model);

  expect(await generateText({ model, prompt: "Hi" })).toMatchObject({
    text: "Hello",
    usage: { inputTokens: 7 },
  });
  expect(asked).toMatchObject([{ model: runtime.model, messages: [{ role: "user", content: "Hi" }] }]);
});
