// The entries of a crontab. A job is known by the comment above it, written as Ansible writes it.
import { fail } from 'playbook-runner';
import type { Line } from '../config-lines.ts';

const MARK = '#Ansible: ';

export function jobNames(lines: readonly Line[]): string[] {
  return lines.filter(({ text }) => text.startsWith(MARK)).map(({ text }) => text.slice(MARK.length));
}

export function variableNames(lines: readonly Line[]): string[] {
  return lines.filter(({ text }) => /^\S+=/.test(text)).map(({ text }) => text.split('=')[0]!);
}

/** Sets the named job's line, or removes the job if there is none. */
export function withJob(lines: readonly Line[], name: string, job: string | undefined): Line[] {
  const label = MARK + name;
  if (job !== undefined && !lines.some(({ text }) => text === label)) return withNewJob(lines, label, job);
  return lines.flatMap((line, at) => {
    if (line.text === label) {
      if (job === undefined) return [];
      return isJobLine(lines[at + 1]) ? [line] : [line, { text: job }];
    }
    if (lines[at - 1]?.text !== label || !isJobLine(line)) return [line];
    return job === undefined ? [] : [{ ...line, text: job }];
  });
}

/** A label whose job was deleted by hand must not claim the next job's label. */
function isJobLine(line: Line | undefined): boolean {
  return line !== undefined && !line.text.startsWith(MARK);
}

/** The same job without a name is adopted, so that it does not run twice. */
function withNewJob(lines: readonly Line[], label: string, job: string): Line[] {
  const at = lines.findIndex(({ text }, index) => text === job && !lines[index - 1]?.text.startsWith(MARK));
  return at < 0 ? [...lines, { text: label }, { text: job }] : lines.toSpliced(at, 0, { text: label });
}

interface Placement {
  readonly insertafter?: string | undefined;
  readonly insertbefore?: string | undefined;
}

/** Sets a variable, or removes it if there is no value. A new one goes first unless it is placed. */
export function withVariable(
  lines: readonly Line[],
  name: string,
  value: string | undefined,
  placement: Placement,
): Line[] {
  const sets = (variable: string, { text }: Line): boolean => text.startsWith(`${variable}=`);
  if (value === undefined) return lines.filter((line) => !sets(name, line));
  const text = `${name}="${value}"`;
  if (lines.some((line) => sets(name, line))) return lines.map((line) => (sets(name, line) ? { ...line, text } : line));
  const neighbour = placement.insertafter || placement.insertbefore;
  if (!neighbour) return [{ text }, ...lines];
  const at = lines.findIndex((line) => sets(neighbour, line));
  if (at < 0) fail(`Variable named '${neighbour}' not found.`);
  return lines.toSpliced(placement.insertafter ? at + 1 : at, 0, { text });
}
