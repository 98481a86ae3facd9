import { createHash } from "node:crypto";
import { gzipSync } from "fflate";
import { packTar } from "modern-tar";
import { serve } from "./http/serve.ts";

type Files = Record<string, string | Uint8Array>;

export function tarOf(files: Files, more = []) {
  const entries = Object.entries(files).map(([name, content]) => {
    const body = Buffer.from(content);
    return { header: { name, size: body.length }, body };
  });
  return packTar([...entries, ...more]);
}

export const skillText = (name: string, body = "Do it well.", more = "") =>
  `---\nname: ${name}\ndescription: All about ${name}.\n${more}---\n${body}\n`;

/** The two routes of GitHub's API that Patchbay uses. As there, archives come from a second origin. */
export async function startGitHost({ token }: { token?: string } = {}) {
  const refs = new Map<string, string>();
  const archives = new Map<string, Uint8Array>();
  const downloads = await serve((_request, { url }) => new Response(archives.get(url.pathname.slice(1))));
  const api = await serve((_request, { url, headers }) => {
    const [, repository, kind, ref] = /^\/repos\/([^/]+\/[^/]+)\/(commits|tarball)\/(.+)$/.exec(url.pathname);
    const sha = archives.has(ref) ? ref : refs.get(`${repository} ${ref.replace(/^(heads|tags)\//, "")}`);
    if (!sha || (token && headers.authorization !== `Bearer ${token}`))
      return Response.json({ message: "Not Found" }, { status: 404 });
    return kind === "commits"
      ? new Response(sha)
      : Response.redirect(new URL(`/${sha}`, downloads.url).href, 302);
  });
  return {
    api,
    downloads,
    settings: { PATCHBAY_GITHUB_API_URL: new URL(api.url).origin },
    async push(repository: string, files: Files, ref = "HEAD") {
      const wrapped = Object.entries(files).map(([path, content]) => [`repo-abc1234/${path}`, content]);
      const archive = gzipSync(await tarOf(Object.fromEntries(wrapped)), { level: 1 });
      const sha = createHash("sha1").update(archive).digest("hex");
      archives.set(sha, archive);
      refs.set(`${repository} ${ref}`, sha);
      return sha;
    },
  };
}
