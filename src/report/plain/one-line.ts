import { toText } from '../../values/print.ts';
import type { Display } from '../display.ts';
import { printJson } from '../print-json.ts';
import type { HostResult } from '../safe/events.ts';
import { harmlessOutput } from '../terminal/harmless.ts';
import { printedFields } from './parts.ts';

/** A host's result as `ansible --one-line` prints it. `word` is its status. */
export function oneLine(event: HostResult, word: string, { verbosity }: Display): string {
  const { host, status } = event;
  const result = event.result();
  const field = (name: string): string =>
    harmlessOutput(toText(result.get(name) ?? '').replaceAll('\r', '\\r')).replaceAll('\n', '\\n');
  if (status === 'skipped') return `${host} | ${word}`;
  if (status === 'unreachable') return `${host} | ${word}: ${field('msg')}`;
  const json = `${host} | ${word} => ${printJson(printedFields(event, verbosity), true).replace(/\n */g, '')}`;
  if (event.task.printsAs !== 'output' || result.has('ansible_job_id')) return json;
  const errors = field('stderr') && ` (stderr) ${field('stderr')}`;
  const output = `${host} | ${word.replace('!', '')} | rc=${field('rc') || -1} | (stdout) ${field('stdout')}${errors}`;
  return status === 'failed' ? `${output}\n${json}` : output;
}
