import type { Settings } from '../../config/settings.ts';
import type { Status } from '../../engine/events.ts';

export type Paint = (text: string) => string;
export type Palette = Readonly<Record<Status | 'ignored' | 'note' | 'strong' | 'faint', Paint>>;

const unchanged: Paint = (text) => text;

export const NO_COLOURS: Palette = {
  ok: unchanged,
  changed: unchanged,
  skipped: unchanged,
  failed: unchanged,
  unreachable: unchanged,
  unknown: unchanged,
  ignored: unchanged,
  note: unchanged,
  strong: unchanged,
  faint: unchanged,
};

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb';
}

export function wantsColour(stream: NodeJS.WriteStream, settings?: Settings): boolean {
  if (settings?.get('ANSIBLE_FORCE_COLOR')) return true;
  return isTerminal(stream) && !settings?.get('ANSIBLE_NOCOLOR') && !process.env.NO_COLOR;
}

export async function loadPalette(colour: boolean): Promise<Palette> {
  if (!colour) return NO_COLOURS;
  const { Chalk } = await import('chalk');
  // The sixteen named colours follow the terminal's own theme.
  const chalk = new Chalk({ level: 1 });
  return {
    ok: chalk.green,
    changed: chalk.yellow,
    skipped: chalk.cyan,
    failed: chalk.red,
    unreachable: chalk.redBright,
    unknown: chalk.blueBright,
    ignored: chalk.magenta,
    note: chalk.cyan,
    strong: chalk.bold,
    faint: chalk.dim,
  };
}
