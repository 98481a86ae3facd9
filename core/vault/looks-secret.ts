const SECRET_NAME = /auth|token|secret|passw|cookie|credential|signature|(key|\bpat|\bsig|\bcode)$/i;
/** A long run that mixes letters and digits, as keys do and words do not. */
const OPAQUE = /(?=[\w+/=-]{0,60}\d)(?=[\w+/=-]{0,60}[a-z])[\w+/=-]{24}/i;

/** Whether a header or a query parameter belongs in the vault. In doubt, it does. */
export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || OPAQUE.test(value);
}
