// Results as people read them: messages and output as text, with no JSON around them.
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import { printJson } from './print-json.ts';
import { harmlessLine, harmlessOutput } from './terminal/harmless.ts';

/** These repeat the status, the label or another field, or would keep alike results from being grouped. */
const NOISE =
  /^(?:changed|failed|skipped|unreachable|start|end|delta|std(?:out|err)_lines|invocation|diff|warnings|deprecations|exception|evaluated_to|ansible_(?:loop|loop_var|index_var)|_ansible_.*)$/;

/** A result's message, then each field that says something. */
export function describeResult(result: Dict): string {
  const loopVariables = [result.get('ansible_loop_var'), result.get('ansible_index_var')];
  const fields = result
    .entries()
    .filter(([key, value]) => value !== '' && !NOISE.test(toText(key)) && !loopVariables.includes(key));
  return describeFields(new Dict(fields));
}

/** What a task such as `debug` asked to show. */
export function describeShown(shown: Dict): string {
  return shown.has('changed') && shown.size > 1 ? describeResult(shown) : describeFields(shown);
}

function describeFields(fields: Dict): string {
  const message = fields.get('msg');
  const others = fields.entries().filter(([key]) => key !== 'msg');
  const lines = others.map(([key, value]) => {
    const text = key === 'cmd' && isTextList(value) ? textOf(value.join(' ')) : textOf(value);
    const inline = typeof value !== 'string' || !text.includes('\n');
    return `${harmlessLine(toText(key))}:${inline ? ` ${text}` : `\n${indent(text, 2)}`}`;
  });
  if (message !== undefined) lines.unshift(textOf(isTextList(message) ? message.join('\n') : message));
  return lines.join('\n');
}

function isTextList(value: Value): value is string[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
}

function textOf(value: Value): string {
  if (typeof value === 'string') return harmlessOutput(value).trimEnd();
  const compact = printJson(value);
  return compact.length <= 60 ? compact : printJson(value, true);
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}
