import type { Child } from "hono/jsx";
import { Failure } from "../../../core/failure.ts";
import { callTool } from "../../../core/gateway/call-tool.ts";
import { listHeldTools } from "../../../core/gateway/held-tools.ts";
import { asList, asObject } from "../../../core/json.ts";
import type { Answer } from "../../../core/upstream/exchange.ts";
import { submit } from "../handlers.ts";
import { render } from "../render.tsx";
import { Code, Json } from "../ui/code.tsx";
import { Badge } from "../ui/feedback.tsx";
import { duration } from "../ui/figures.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, path, type Visit } from "../visit.ts";
import { ArgumentFields, readArguments } from "./arguments.tsx";

async function namedTool(visit: Visit) {
  const name = visit.req.param("tool");
  const { servers } = await ask(visit, listHeldTools);
  const tool = servers.flatMap(({ tools }) => tools).find(({ published_name }) => published_name === name);
  if (!tool) throw new Failure("not_found", `There is no tool "${name}" among those that you can call.`);
  return tool;
}

function Result({ answer, ms }: { answer: Answer; ms: number }) {
  const result = "result" in answer ? answer.result : {};
  const failed = "error" in answer || result.isError === true;
  const texts =
    "error" in answer ? [answer.error.message] : asList(result.content).map((block) => asObject(block).text);
  const shown = texts.filter((text) => typeof text === "string");
  return (
    <Card
      title="Result"
      actions={
        <Badge tone={failed ? "bad" : "good"}>{`${failed ? "Error" : "Success"} in ${duration(ms)}`}</Badge>
      }
    >
      {shown.map((text) => (
        <Code label="the result" text={text} />
      ))}
      <details open={shown.length === 0}>
        <summary>The whole reply</summary>
        <Json label="the whole reply" value={answer} />
      </details>
    </Card>
  );
}

export async function tryPage(visit: Visit, posted?: FormData, result?: Child) {
  const { published_name: name, description, group, input_schema } = await namedTool(visit);
  return (
    <Page
      title={name}
      lead={description}
      badge={<Badge>{group}</Badge>}
      parent={{ label: "Tools", path: "/tools" }}
      narrow
    >
      <Card title="Try it" lead="This is a real call, made as you, and it goes in the audit.">
        <Form action={path`/tools/${name}#result`} posted={posted}>
          <ArgumentFields inputSchema={input_schema} />
          <Submit label="Call tool" />
        </Form>
      </Card>
      <div id="result">{result}</div>
    </Page>
  );
}

export const tryTool = submit(tryPage, async (visit, form) => {
  const { context } = visit.var;
  const { published_name: name, input_schema } = await namedTool(visit);
  const params = { name, arguments: readArguments(input_schema, form) };
  const started = Date.now();
  const call = callTool(context, {
    id: 0,
    method: "tools/call",
    params,
    modern: false,
    endpoint: { server: null },
    client: { name: context.client, capabilities: {} },
    headers: new Headers(),
    channel: { send() {} },
  });
  // The audit row is completed even if the browser has gone by then.
  context.platform.defer(call.catch(() => {}));
  const result = <Result answer={await call} ms={Date.now() - started} />;
  return render(visit, await tryPage(visit, form, result));
});
