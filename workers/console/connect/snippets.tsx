import { Code } from "../ui/code.tsx";

interface Client {
  name: string;
  steps: string;
  snippet(url: string, authorization?: string): string;
}

const shellWord = (text: string): string =>
  /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const json = (value: object): string => JSON.stringify(value, null, 2);

/** Cursor and VS Code cap the number of tools, so they get search mode. */
function searching(url: string, authorization?: string) {
  const address = new URL(url);
  address.searchParams.set("tools", "search");
  return { url: address.href, headers: authorization && { Authorization: authorization } };
}

const CLIENTS: Client[] = [
  {
    name: "Claude Code",
    steps: "Run this in a terminal.",
    snippet: (url, authorization) =>
      ["claude", "mcp", "add", "--transport", "http", "patchbay", url]
        .concat(authorization ? ["--header", `Authorization: ${authorization}`] : [])
        .map(shellWord)
        .join(" "),
  },
  {
    name: "Cursor",
    steps:
      "Add this to ~/.cursor/mcp.json. Cursor limits the number of tools, so it searches for them as it goes.",
    snippet: (...given) => json({ mcpServers: { patchbay: searching(...given) } }),
  },
  {
    name: "VS Code",
    steps:
      'Run "MCP: Open User Configuration" and add this. VS Code limits the number of tools, so it searches for them as it goes.',
    snippet: (...given) => json({ servers: { patchbay: { type: "http", ...searching(...given) } } }),
  },
  {
    name: "claude.ai",
    steps:
      "Under Settings, Connectors, add a custom connector with this URL. It takes no key: it sends you here to sign in. The URL must be reachable from the internet.",
    snippet: (url) => url,
  },
];

/** How to add Patchbay to each client. Without a key, the client sends its user to sign in. */
export function SetUp({ url, apiKey }: { url: string; apiKey?: string }) {
  return (
    <div class="accordion">
      {CLIENTS.map(({ name, steps, snippet }, index) => (
        <details name="client" open={index === 0}>
          <summary>{name}</summary>
          <div class="stack">
            <p class="muted">{steps}</p>
            <Code label={`the set-up for ${name}`} text={snippet(url, apiKey && `Bearer ${apiKey}`)} />
          </div>
        </details>
      ))}
    </div>
  );
}
