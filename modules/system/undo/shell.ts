// Shell code that several inverses use.
import { sh, type Script } from 'playbook-runner';

/** Passes on the lines that are not among the subjects which a check expects to be undone by now. */
export const UNPLANNED = sh`awk 'FILENAME == ARGV[1] { planned[$0]; next } !($0 in planned)' "$planned" -`;

/** For `obstacles`: `bar REASON` leaves every name, and ends the script. */
export const DEFINE_BAR = sh`bar() { cut -f 1 | while IFS= read -r barred; do printf '%s\t%s\n' "$barred" "$1"; done; exit 0; }`;

/** Prints a checksum of its input. */
export const SUM = sh`{ sha1sum || cksum; } 2>/dev/null`;

export function printState(name: string | Script, value: Script): Script {
  return sh`printf '%s\t%s\n' ${name} ${value}`;
}
