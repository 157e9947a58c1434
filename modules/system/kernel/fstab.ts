// The entries of an fstab, by fstab(5).
import { withoutFinalSlash } from '../../files/shared/paths.ts';
import type { Line } from '../config-lines.ts';

export interface Entry {
  readonly src: string | undefined;
  readonly name: string;
  readonly fstype: string | undefined;
  readonly opts: string;
  readonly dump: string;
  readonly passno: string;
}

/** The kernel's table of mounts has the same octal escapes. */
export function unescapeField(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

function escapeField(field = ''): string {
  return field.replace(/[\\ \t\n&]/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

function parseEntry(text: string): Entry | undefined {
  const fields = text
    .replace(/(^|\s)#.*/s, '')
    .trim()
    .split(/\s+/);
  const [src, name, fstype, opts = 'defaults', dump = '0', passno = '0'] = fields.map(unescapeField);
  return name && fstype && fields.length <= 6 ? { src, name, fstype, opts, dump, passno } : undefined;
}

function formatEntry({ src, name, fstype, opts, dump, passno }: Entry): string {
  return [src, name, fstype, opts, dump, passno].map(escapeField).join(' ');
}

/** Swap areas have no mount point of their own, so their source tells them apart. */
function isAbout(wanted: Entry, present: Entry | undefined): present is Entry {
  if (!present || withoutFinalSlash(present.name) !== withoutFinalSlash(wanted.name)) return false;
  const isSwap = present.fstype === 'swap' && present.name === 'none';
  return !isSwap || wanted.src === undefined || present.src === wanted.src;
}

export function withEntry(lines: readonly Line[], wanted: Entry): Line[] {
  const text = formatEntry(wanted);
  if (!lines.some((line) => isAbout(wanted, parseEntry(line.text)))) return [...lines, { text }];
  return lines.map((line) => {
    const present = parseEntry(line.text);
    if (!isAbout(wanted, present) || formatEntry({ ...present, name: wanted.name }) === text) return line;
    return { ...line, text: text + (/\s#.*/s.exec(line.text)?.[0] ?? '') };
  });
}

export function withoutEntry(lines: readonly Line[], wanted: Entry): Line[] {
  return lines.filter(({ text }) => !isAbout(wanted, parseEntry(text)));
}
