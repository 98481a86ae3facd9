// The other services that tools reach, with answers that grow with the team.
import { randomBytes } from "node:crypto";
import { AWS_KEY, startAws } from "../../../test/core/cloud/aws-service.ts";
import { startGoogle } from "../../../test/core/cloud/google-service.ts";
import { startFigma, TOKEN } from "../../../test/core/figma/figma-service.ts";
import { atEnd } from "../../../test/e2e/support/cleanup.ts";
import { startRemoteAgent } from "../../../test/support/a2a.ts";
import { type Actor, ok } from "../../../test/support/clients/actor.ts";
import { serve } from "../../../test/support/http/serve.ts";
import { newCredential } from "../../../test/support/make.ts";
import { objectSchema, oneOf, prose, times, title, word } from "../invent.ts";

export const FIGMA_FILE = "abcdefghij0123456789ab";
const NOON = "2027-01-01T12:00:00Z";

/** The answers are made beforehand, so that a mock takes little time. */
const ready = (answers: Record<string, object>): Record<string, () => Response> =>
  Object.fromEntries(
    Object.entries(answers).map(([name, answer]) => {
      const response = answer instanceof Response ? answer : Response.json(answer);
      return [name, () => response.clone()];
    }),
  );

async function addFigma(team: Actor, scale: number): Promise<void> {
  let count = 0;
  const node = (type: string, children?: object[]): object => ({
    ...{ id: `1:${++count}`, name: title(), type, children, characters: children ? undefined : prose(20) },
    absoluteBoundingBox: { x: count, y: count, width: 320, height: 48 },
    fills: [{ type: "SOLID", color: { r: Math.random(), g: Math.random(), b: Math.random() } }],
  });
  const frame = () =>
    node(
      "FRAME",
      times(20, () => node("TEXT")),
    );
  const document = node("DOCUMENT", [node("CANVAS", times(10 * scale, frame))]);
  const about = { name: title(), version: "1", lastModified: NOON };
  const many = (make: (id: string) => object) => times(20 * scale, (index) => make(`${index}`));
  const folders = { ...about, folders: many((id) => ({ id, name: title() })) };
  const answers = ready({
    [`/v1/files/${FIGMA_FILE}`]: { ...about, document },
    [`/v1/files/${FIGMA_FILE}/nodes`]: { ...about, nodes: { "1:2": { document } } },
    [`/v1/files/${FIGMA_FILE}/comments`]: {
      comments: many((id) => ({ id, user: { handle: word() }, created_at: NOON, message: prose(80) })),
    },
    "/v2/teams/1/folders": folders,
    "/v2/folders/1/folders": folders,
    "/v2/folders/1/files": { files: many((key) => ({ key, name: title(), last_modified: NOON })) },
    "/renders/1": new Response(randomBytes(100_000 * scale), { headers: { "content-type": "image/png" } }),
  });
  answers[`/v1/images/${FIGMA_FILE}`] = () => Response.json({ images: { "1:2": `${figma.url}/renders/1` } });
  const figma = await startFigma(answers);
  atEnd(figma.stop);
  const credential = await newCredential(team, { token: TOKEN });
  await ok(team.put("/api/native-servers/figma", { credential, base_url: figma.url }));
}

async function addClouds(team: Actor, scale: number): Promise<void> {
  const many = <Item>(make: (index: number) => Item): Item[] => times(50 * scale, make);
  const aws = await startAws(
    ready({
      GetResources: {
        ResourceTagMappingList: many((index) => ({
          ResourceARN: `arn:aws:ec2:eu-west-1:1:instance/i-${index}`,
          Tags: [{ Key: "Name", Value: title() }],
        })),
      },
      ListMetrics: { Metrics: many(() => ({ Namespace: "AWS/EC2", MetricName: word() })) },
      GetMetricData: {
        MetricDataResults: [{ Timestamps: many((index) => 60 * index), Values: many(Math.random) }],
      },
      DescribeLogGroups: { logGroups: many(() => ({ logGroupName: word() })) },
      FilterLogEvents: { events: many((timestamp) => ({ timestamp, message: `ERROR ${prose(60)}` })) },
    }),
  );
  const service = "projects/shop/locations/europe-west1/services";
  const revision = (index: number) => ({
    name: `${service}/api/revisions/${index}`,
    service: "api",
    createTime: NOON,
  });
  const google = await startGoogle(ready({ [`/v2/${service}/-/revisions`]: { revisions: many(revision) } }));
  const environments = [
    [aws, AWS_KEY, { provider: "aws", region: "eu-west-1" }],
    [google, google.key, { provider: "gcp", project: "shop", region: "europe-west1" }],
  ] as const;
  for (const [{ url, stop }, key, place] of environments) {
    atEnd(stop);
    const fields = { ...place, base_url: url, credential: await newCredential(team, key, "basic") };
    await ok(team.put(`/api/native-servers/cloud/environments/${place.provider}`, fields));
  }
}

/** A REST API that serves its own description, as the server `shop`. */
async function addRestApi(team: Actor, scale: number): Promise<void> {
  const route = (index: number) => {
    const requestBody = { content: { "application/json": { schema: objectSchema(2) } } };
    const post = { operationId: `${word()}_${index}`, description: prose(100), requestBody };
    return [`/${word()}/${index}`, { [oneOf(["post", "put"])]: post }];
  };
  const paths = {
    "/items": { get: { operationId: "items" } },
    ...Object.fromEntries(times(30 * scale, route)),
  };
  const answers = ready({
    "/openapi": { openapi: "3.0.3", paths },
    "/items": times(20 * scale, (id) => ({ id, name: title(), description: prose(100) })),
  });
  const api = await serve((_request, { url }) => answers[url.pathname]?.() ?? new Response());
  atEnd(api.stop);
  await ok(team.post("/api/servers", { name: "shop", url: api.url, openapi: `${api.url}/openapi` }));
}

export async function addVendors(team: Actor, scale: number) {
  const remote = await startRemoteAgent("1.0");
  atEnd(remote.stop);
  await ok(team.put("/api/settings/a2a-endpoints", { name: "remote", url: remote.url }));
  await Promise.all([addFigma, addClouds, addRestApi].map((add) => add(team, scale)));
}
