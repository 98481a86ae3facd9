import { runOperation } from "../../calls/perform.ts";
import { invalidField } from "../../failure.ts";
import { isAddress } from "../../openapi/source.ts";
import { oauthView } from "../../registry/account-settings.ts";
import { checkAddress, checkDocument, checkOnBehalf, credentialUse } from "../../registry/checks.ts";
import { describeServer } from "../../registry/describe.ts";
import { editServer, registerServer, removeServer } from "../../registry/registration-operations.ts";
import { DEFAULTS, readServers } from "../../registry/servers.ts";
import { namesakesOf, shadowWarning } from "../../registry/shadows.ts";
import { REDACTED } from "../../secrets.ts";
import { looksSecret } from "../../vault/looks-secret.ts";
import { checkCredential } from "../references.ts";
import { section } from "../section.ts";

const { shape } = registerServer.input;
const oauthSettings = oauthView.omit({ has_client_secret: true });

const concealQuery = (url: string): string =>
  url.replace(/(?<=[?&])([^=&]+)=([^&#]+)/g, (pair, name, value) =>
    looksSecret(name, value) ? `${name}=${REDACTED}` : pair,
  );

/** A header that takes no field from the credential has its value written out. */
const concealHeaders = (template: string): string =>
  template.replace(/^([^:\n]+):([^{\n]+)$/gm, (line, name, value) =>
    looksSecret(name, value) ? `${name}: ${REDACTED}` : line,
  );

export const serverSection = section({
  name: "servers",
  noun: "server",
  key: "name",
  entry: registerServer.input.extend({
    openapi: shape.openapi.default(null),
    description: shape.description.default(null),
    enabled: shape.enabled.default(DEFAULTS.enabled),
    pinned: shape.pinned.default(DEFAULTS.pinned),
    credential: shape.credential.default(null),
    header_template: shape.header_template.default(null),
    personal: shape.personal.default(null),
    oauth: oauthSettings
      .strict()
      .nullable()
      .default(null)
      .describe("The client secret is entered on the server"),
    acts_on_behalf: shape.acts_on_behalf.default(DEFAULTS.actsOnBehalf),
    timeout_ms: shape.timeout_ms.default(DEFAULTS.timeoutMs),
  }),
  async read({ platform, caller }) {
    const views = (await readServers(platform, caller.workspace.id)).map((one) =>
      describeServer(caller, one),
    );
    return views
      .filter(({ editable, runner }) => editable && !runner)
      .map((view) => ({ ...view, oauth: view.oauth && oauthSettings.parse(view.oauth) }));
  },
  conceal: (server) => ({
    ...server,
    url: concealQuery(server.url),
    openapi: server.openapi && isAddress(server.openapi) ? concealQuery(server.openapi) : server.openapi,
    header_template: server.header_template && concealHeaders(server.header_template),
  }),
  async prepare(outlook, server, before) {
    const { context } = outlook;
    const { url, openapi, scope, credential, personal, header_template: headerTemplate } = server;
    if (before && before.scope !== scope) throw invalidField("scope", "A server's scope cannot be changed.");
    if (url !== before?.url) checkAddress(context, url);
    if (openapi !== before?.openapi) checkDocument(context, openapi);
    checkOnBehalf({ url, actsOnBehalf: server.acts_on_behalf });
    const { guards } = credentialUse(context, { url, scope, credential, personal, headerTemplate });
    if (credential && scope === "workspace" && (credential !== before?.credential || url !== before.url))
      await checkCredential(outlook, { field: "credential", name: credential, url, guards });
    return server;
  },
  create: (context, server) => runOperation(context, registerServer, server),
  update: (context, { name }, changed) => runOperation(context, editServer, { ...changed, name }),
  foresee: async (context, name) => shadowWarning(context, name, await namesakesOf(context, name)),
  remark: ({ sync_error, warning }) => [sync_error, warning].filter(Boolean).join(" "),
  remove: (context, name) => runOperation(context, removeServer, { name }),
});
