// The one-line format of apt's sources. An edit leaves every other line as it is.
import { splitLines } from 'playbook-runner';

/** A line's source with single spaces, also if it is commented out; undefined if it has none. */
export function sourceOf(line: string): string | undefined {
  const source = line.trim().replace(/^#/, '').replace(/#.*/s, '').trim().split(/\s+/).join(' ');
  return /^deb(-src)? /.test(source) ? source : undefined;
}

function isDisabled(line: string): boolean {
  return line.trimStart().startsWith('#');
}

export function mentions(text: string, source: string): boolean {
  return splitLines(text).some((line) => sourceOf(line) === source);
}

export function enables(text: string, source: string): boolean {
  return without(text, source) !== text;
}

/** Takes the comment mark off the first line that has the source, or else appends one. */
export function including(text: string, source: string): string {
  const lines = splitLines(text);
  const at = lines.findIndex((line) => sourceOf(line) === source);
  if (at >= 0) return lines.with(at, lines[at]!.replace(/^\s*#\s*/, '')).join('');
  return `${text}${text === '' || text.endsWith('\n') ? '' : '\n'}${source}\n`;
}

export function without(text: string, source: string): string {
  return splitLines(text)
    .filter((line) => isDisabled(line) || sourceOf(line) !== source)
    .join('');
}

/** Ansible's name for a source's file: `deb https://example.com/apt stable main` gives `example_com_apt`. */
export function fileNameFor(source: string): string {
  const [address = ''] = source
    .replace(/^deb(-src)? /, '')
    .replace(/\[[^\]]+\]/g, '')
    .replace(/\w+:\/\//g, '')
    .trim()
    .split(' ');
  return (address.replace(/^[^@]*@/, '').match(/[a-z\d]+/gi) ?? []).join('_');
}
