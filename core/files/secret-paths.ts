/** What may be injected as a credential file. None is a file that a shell or Git runs, as `.bashrc` or a hook is. */
export const CREDENTIAL_PATH =
  /^(\.env|\.mcp\.json|\.config\/gcloud\/.+|\.kube\/config|\.ssh\/id_[^/]+|.+\.(pem|key|crt|p12|pfx))$/;

const OTHER_ENV_FILE = /(^|\/)\.env(\.(?!(example|sample|template)$)[^/]+)?$/;

/** What never leaves a working folder, by an export or by a commit. */
export const SECRET_PATH = new RegExp(`${CREDENTIAL_PATH.source}|${OTHER_ENV_FILE.source}`);
