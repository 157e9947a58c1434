// What a record keeps of a run: every host's status, but whole results only where there is something to read.
import { Dict, type Value } from '../../values/value.ts';
import { bodiesOf, type Body, type Contents, type RunDetails } from '../formats/entries.ts';
import { printJson } from '../print-json.ts';
import { isFailure, type Result, type SafeEvent } from '../safe/events.ts';

/** In characters, for a diff and for each field of a result. */
const LONGEST_TEXT = 32 * 1024;
const MOST_RESOURCES = 100;

export function recordedBodies(event: SafeEvent, run: RunDetails): Body[] {
  if (event.type === 'output' || event.type === 'retry') return [];
  if (event.type === 'item-result' && saysNothing(event)) return [];
  return bodiesOf(event, run, trimmed).map(withFewerResources);
}

function saysNothing({ status, shown, diff, resources }: Result): boolean {
  return !isFailure(status) && !shown && diff === '' && resources.length === 0;
}

function withFewerResources(body: Body): Body {
  if (!('resources' in body) || !body.resources || body.resources.length <= MOST_RESOURCES) return body;
  const { resources } = body;
  return { ...body, resources: resources.slice(0, MOST_RESOURCES), moreResources: resources.length - MOST_RESOURCES };
}

const trimmed: Contents = (event) => {
  const { shown, status } = event;
  const diff = shorten(event.diff);
  if (event.type === 'host-result' && event.looped) return { diff };
  if (shown) return { diff, shown: shortenFields(shown) };
  if (!isFailure(status)) return { diff };
  const result = new Dict(event.result());
  for (const copy of ['stdout_lines', 'stderr_lines']) result.delete(copy);
  return { diff, result: shortenFields(result) };
};

function shortenFields(fields: Dict): Dict {
  return new Dict(fields.entries().map(([key, value]) => [key, shortenValue(value)]));
}

function shortenValue(value: Value): Value {
  if (typeof value === 'string') return shorten(value);
  if (value === null || typeof value !== 'object') return value;
  return printJson(value).length > LONGEST_TEXT ? shorten(printJson(value, true)) : value;
}

/** Keeps both ends: what went wrong is usually said last. */
function shorten(text: string): string {
  const [half, lost] = [LONGEST_TEXT / 2, text.length - LONGEST_TEXT];
  return lost <= 0 ? text : `${text.slice(0, half)}\n[${lost} characters left out]\n${text.slice(-half)}`;
}
