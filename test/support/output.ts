// Reads the plain output that runner and ansible-playbook both print.

export type Status = 'ok' | 'changed' | 'skipping' | 'failed' | 'unreachable';
export type Printed = Record<string, unknown>;

/** One result line, with the JSON that follows it. */
export interface ResultLine {
  host: string;
  task: string;
  handler: boolean;
  status: Status;
  /** The loop label as printed, such as `item=x`. */
  item?: string;
  result?: Printed;
  /** Whether the JSON was spread over lines, as `debug` and `assert` print it. */
  indented: boolean;
}

export interface Play {
  name: string;
  lines: ResultLine[];
}

export type Recap = Record<string, Record<string, number>>;

const BANNER = /^(PLAY|TASK|RUNNING HANDLER) \[(.*)\] \*+$/;
const RESULT = /^(ok|changed|skipping|failed|fatal): \[([^\]\s]+)(?: -> [^\]]+)?\](.*)$/;
const ITEM = /^(?: +=>)? +\((\w+=.*?)\)(?: +=> \{.*|\s*)$/;
const RECAP = /^(\S+)\s+: (ok=\d+ .*)$/;

export function parseOutput(stdout: string): { plays: Play[]; recap: Recap } {
  const plays: Play[] = [];
  const recap: Recap = {};
  const lines = stdout.split('\n');
  let current = { task: '', handler: false };
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, kind, title = ''] = BANNER.exec(line) ?? [];
    const [, word, host = '', rest = ''] = RESULT.exec(line) ?? [];
    const [, recapHost, counts = ''] = RECAP.exec(line) ?? [];
    if (kind === 'PLAY') plays.push({ name: title, lines: [] });
    else if (kind) current = { task: title, handler: kind !== 'TASK' };
    else if (recapHost) recap[recapHost] = parseCounts(counts);
    else if (word) {
      const indented = rest.endsWith('=> {');
      const end = indented ? lines.indexOf('}', at) : at;
      if (end === -1) break;
      const json = indented ? ['{', ...lines.slice(at + 1, end + 1)].join('\n') : /=> (\{".*\})\s*$/.exec(rest)?.[1];
      const result = json === undefined ? undefined : parseJson(json);
      const item = ITEM.exec(rest)?.[1];
      plays.at(-1)?.lines.push({ ...current, host, status: statusOf(word, rest), item, result, indented });
      at = end;
    }
  }
  return { plays, recap };
}

function statusOf(word: string, rest: string): Status {
  if (rest.startsWith(': UNREACHABLE!')) return 'unreachable';
  return word === 'fatal' ? 'failed' : (word as Status);
}

function parseCounts(text: string): Record<string, number> {
  return Object.fromEntries([...text.matchAll(/(\w+)=(\d+)/g)].map(([, name, count]) => [name, Number(count)]));
}

function parseJson(text: string): Printed {
  try {
    return JSON.parse(text) as Printed;
  } catch {
    return { 'not JSON': text };
  }
}
