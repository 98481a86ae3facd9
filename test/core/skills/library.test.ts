import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { skillText } from "../../support/git-host.ts";
import { meteredActor, newMeter, startMetering } from "../../support/metering.ts";
import { newCredential, newUser } from "../../support/setup.ts";
import { teamWithAgent, useGitHost } from "../files/team.ts";

const SOURCES = "/api/skills/sources";
const source = { name: "shared", repository: "acme/skills" };

test("an admin uploads a skill as a zip, and a member can only read it", async () => {
  const { team, tool } = await teamWithAgent();
  expect(await tool("list_skills")).toMatchObject({ skills: [], hint: expect.any(String) });
  const zip = zipSync({
    "notes/SKILL.md": Buffer.from(skillText("notes")),
    "notes/ref/a.md": Buffer.from("A"),
    "__MACOSX/x": Buffer.from(""),
  });

  await ok(team.post("/api/skills/library", { archive_base64: zip.toBase64() }));

  const member = await newUser(team);
  expect(await ok(member.get("/api/skills/library/notes"))).toMatchObject({
    content: skillText("notes"),
    files: ["SKILL.md", "ref/a.md"],
    source: "uploaded",
    multi_file: true,
  });
  expect((await member.post("/api/skills/library", { content: skillText("mine") })).status).toBe(403);
  const escaping = zipSync({ "SKILL.md": Buffer.from(skillText("a")), "../b": Buffer.from("") });
  expect((await team.post("/api/skills/library", { archive_base64: escaping.toBase64() })).text).toContain(
    "../b",
  );
  await ok(team.delete("/api/skills/library/notes"));
  expect((await tool("get_skill", { skill_name: "notes" })).code).toBe("not_found");
});

test("a repository's skills follow its branch, and a broken one is only a warning", async () => {
  const host = await useGitHost();
  const { team, tool } = await teamWithAgent();
  const names = async () => (await tool("list_skills")).skills.map(({ name }) => name);
  await host.push(
    "acme/skills",
    { "skills/a/SKILL.md": skillText("a"), "skills/bad/SKILL.md": "oops" },
    "release/1",
  );

  const added = await ok(
    team.post(SOURCES, {
      name: "shared",
      repository: "https://github.com/acme/skills.git",
      branch: "release/1",
    }),
  );
  expect(added.warnings).toEqual([expect.stringContaining("skills/bad was left out")]);
  expect(await names()).toEqual(["a"]);

  const commit_sha = await host.push("acme/skills", { "skills/b/SKILL.md": skillText("b") }, "release/1");
  for (const _ of [1, 2]) await ok(team.post(`${SOURCES}/shared/sync`));
  expect(await names()).toEqual(["b"]);
  expect(host.downloads.requests).toHaveLength(2);
  const status = await tool("get_skills_library_status");
  expect(status).toMatchObject({ cloned: true, skill_count: 1, branch: "release/1", commit_sha });
  expect(JSON.stringify(status)).not.toContain("acme");
  await ok(team.delete(`${SOURCES}/shared`));
  expect(await names()).toEqual([]);
});

test("a moved tag is refused, and the skills stay as they were", async () => {
  const host = await useGitHost();
  const { team, tool } = await teamWithAgent();
  await host.push("acme/skills", { "skills/a/SKILL.md": skillText("a", "Reviewed") }, "v1");
  await ok(team.post(SOURCES, { ...source, tag: "v1" }));
  await host.push("acme/skills", { "skills/a/SKILL.md": skillText("a", "Swapped") }, "v1");

  expect((await team.post(`${SOURCES}/shared/sync`)).text).toContain("moved_tag");
  expect((await tool("get_skill", { skill_name: "a" })).content).toContain("Reviewed");
  expect((await ok(team.get(SOURCES))).sources).toMatchObject([{ failing: true }]);
});

test("a source of many skills is stored in few round trips, each under its own name", async () => {
  const host = await useGitHost();
  const { team, tool } = await teamWithAgent();
  const names = Array.from({ length: 60 }, (_, index) => `skill-${index}`);
  const texts = names.map((name) => [`skills/${name}/SKILL.md`, skillText(name, `I am ${name}.`)]);
  const large = { "skills/skill-3/data.txt": "a".repeat(3_500_000) };
  await host.push("acme/skills", { ...Object.fromEntries(texts), ...large });
  const meter = newMeter();
  startMetering();

  await ok(meteredActor(meter, team).post(SOURCES, source));

  expect(meter.subrequests).toBeLessThan(names.length / 2);
  for (const skill_name of ["skill-0", "skill-3", "skill-59"])
    expect((await tool("get_skill", { skill_name })).content).toContain(`I am ${skill_name}.`);
});

test("of skills with one name an upload wins, then the lower priority number", async () => {
  const host = await useGitHost();
  const { team, tool } = await teamWithAgent();
  const winner = async () => (await tool("get_skill", { skill_name: "a" })).source;
  await host.push("acme/skills", { "skills/a/SKILL.md": skillText("a") });
  await ok(team.post(SOURCES, source));
  await ok(team.post(SOURCES, { ...source, name: "urgent", priority: 1 }));
  expect((await tool("list_skills")).skills).toMatchObject([
    { shadowed_by: null },
    { source: "shared", shadowed_by: "urgent" },
  ]);

  await ok(team.patch(`${SOURCES}/urgent`, { enabled: false }));
  expect(await winner()).toBe("shared");
  await ok(team.post("/api/skills/library", { content: skillText("a") }));
  expect(await winner()).toBe("uploaded");
});

test("a private repository's token goes to the API and not to the archive's host", async () => {
  const host = await useGitHost({ token: "repo-token" });
  const { team } = await teamWithAgent();
  await host.push("acme/skills", { "skills/a/SKILL.md": skillText("a") });
  expect((await team.post(SOURCES, source)).text).toContain("needs a credential");

  await ok(team.post(SOURCES, { ...source, credential: await newCredential(team, { token: "repo-token" }) }));

  expect(host.downloads.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a repository that unpacks beyond the limit, or a name that is a path, is refused", async () => {
  const host = await useGitHost();
  const { team } = await teamWithAgent();
  await host.push("acme/skills", { "skills/a/SKILL.md": skillText("a"), padding: new Uint8Array(43e6) });

  expect((await team.post(SOURCES, source)).text).toContain("more than 40 MB");
  for (const bad of [{ repository: "acme/.." }, { repository: "a/b/c" }, { branch: "a/../../b" }])
    expect((await team.post(SOURCES, { ...source, ...bad })).status).toBe(400);
  expect((await ok(team.get(SOURCES))).sources).toEqual([]);
});
