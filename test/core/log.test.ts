import { expect, onTestFinished, test, vi } from "vitest";
import { toFailure } from "../../core/failure.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { newServer, newWorkspace, useSettings } from "../support/setup.ts";

function watchLog() {
  const spies = (["info", "warn", "error"] as const).map((level) =>
    vi.spyOn(console, level).mockImplementation(() => {}),
  );
  onTestFinished(() => spies.forEach((spy) => void spy.mockRestore()));
  return (part: string) =>
    spies.flatMap(({ mock }) => mock.calls.map(String)).filter((line) => line.includes(part));
}

test("an unexpected error is one line of JSON, without the secrets that it quotes", () => {
  const lines = watchLog();

  toFailure(
    new Error(
      'GET https://example.com/mcp?k=hush1 failed\n{"password": "hush2"} Bearer hush3AAAAAAAAAAAAAAAA',
    ),
  );

  const [line] = lines("unexpected_error");
  expect(line).not.toMatch(/\n|hush/);
  expect(JSON.parse(line)).toMatchObject({
    level: "error",
    message: expect.stringContaining("example.com/mcp"),
  });
});

test("a server that falls sick is a warning", async () => {
  const lines = watchLog();
  const team = await newWorkspace();

  await newServer(team, { accepts: () => false });

  expect(lines(team.name).map((line) => JSON.parse(line))).toMatchObject([
    { level: "warn", event: "server.sick" },
  ]);
});

test("calls are logged only on request, and then without their arguments", async () => {
  const lines = watchLog();
  const team = await newWorkspace();
  await newServer(team, {}, { name: "docs" });
  const call = () => rpcClient(team).call("docs__echo", { text: "private" });

  await call();
  expect(lines(team.name)).toEqual([]);
  useSettings({ AUDIT_LOG_CALLS: "true" });
  await call();

  expect(lines(team.name).map((line) => JSON.parse(line))).toMatchObject([
    { tool: "echo", outcome: "success" },
  ]);
  expect(lines("private")).toEqual([]);
});
