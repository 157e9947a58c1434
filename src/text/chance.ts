const SOURCES =
  /(?<![\w.-])(date|uptime|uuidgen|mktemp|pwgen|shuf|openssl\s+rand)(?![\w./-])|\$\{?RANDOM\b|\/u?random\b/;

/** Whether a shell command is one of the usual ways to read the clock or to draw on chance. */
export function drawsOnChance(command: string): boolean {
  return SOURCES.test(command);
}
