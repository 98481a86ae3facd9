import { expect, test } from "vitest";
import { bytesOf } from "../../../core/folders/folder.ts";
import { skillsIn } from "../../../core/skills/discover.ts";
import { parseSkill } from "../../../core/skills/parse.ts";
import { skillText } from "../../support/git-host.ts";

const folderOf = (files) => new Map(Object.entries(files).map(([path, text]) => [path, bytesOf(text)]));
const parse = (text: string) => parseSkill(folderOf({ "SKILL.md": text }));

test("front matter is read as people write it", () => {
  const more =
    "argument-hint: [pr] [priority]\nuser-invocable: no\nallowed-tools: Read, Bash(git add:*)\nautomation:\nlicense: MIT\n";
  const text = skillText("007", "Body\n---\nMore", more);

  for (const written of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`, `\n${text}`]) {
    expect(parse(written)).toMatchObject({
      name: "007",
      traits: {
        argument_hint: "[pr] [priority]",
        user_invocable: false,
        automation: null,
        allowed_tools: ["Read", "Bash(git add:*)"],
      },
    });
  }
});

test.for([
  ["Use when: asked about issue #12", "Use when: asked about issue #12"],
  ["Runs over\n  two lines", "Runs over two lines"],
  [">\n  Folded\n  text", "Folded text"],
  ['"Quoted"', "Quoted"],
])("the description %j is read whole", ([written, read]) => {
  expect(parse(`---\ndescription: ${written}\nname: a\n---`).traits.description).toBe(read);
});

test.for([
  ["# No front matter", "must start with"],
  ["---\nname: a\n---", "description: Required"],
  ["---\ndescription: b\n---", "name: Required"],
  ["---\nname: ../a\ndescription: b\n---", "name: Use up to"],
  ["---\nname: a\ndescription: 'open\n---", "at line"],
  ["---\nname: a\ndescription:\u00a0b\n---", "no-break space (U+00A0) at line 3, column 13"],
  ["---\u00a0\nname: a\ndescription: b\n---", "no-break space (U+00A0) at line 1, column 4"],
  ["---\nname: a\ndescription: b\0\n---", "invisible character (U+0000) at line 3, column 15"],
])("%j is refused with its cause", ([text, cause]) => {
  expect(() => parse(text)).toThrow(cause);
});

test("a repository's skills are those of the first root that has any", () => {
  const files = {
    "custom/a/SKILL.md": skillText("a"),
    "skills/group/b/SKILL.md": "---\ndescription: Named by its folder\n---",
    "skills/group/b/examples/SKILL.md": skillText("nested"),
    ".claude/skills/c/SKILL.md": skillText("c"),
  };
  const names = (all) => skillsIn(folderOf(all)).found.map(({ name }) => name);

  expect(names({ ...files, "catalog.yaml": "skills_root: ./custom/" })).toEqual(["a"]);
  expect(names(files)).toEqual(["b"]);
  expect(names({ "SKILL.md": skillText("whole") })).toEqual(["whole"]);
});
