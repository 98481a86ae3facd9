export const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/** Whether a message of this level gets through a threshold. With no threshold, nothing does. */
export function passes(level: unknown, threshold: string | undefined): boolean {
  return threshold !== undefined && LOG_LEVELS.indexOf(String(level)) >= LOG_LEVELS.indexOf(threshold);
}
