import { arg, defineModule, fail, hasProgram, option, queryProgram, requireProgram, sh } from 'playbook-runner';
import { printEntry } from './accounts/database.ts';

const NOT_FOUND = 2;
const COMPLAINTS: Readonly<Record<number, string>> = {
  1: 'Missing arguments, or database unknown.',
  [NOT_FOUND]: 'One or more supplied key could not be found in the database.',
  3: 'Enumeration not supported on this database.',
};

export default defineModule({
  name: 'getent',
  summary: 'Look up users, groups, hosts or services, and keep the answer as a fact.',
  args: {
    database: arg.string({ required: true, doc: 'The database, such as passwd, group or hosts.' }),
    key: arg.string({ doc: 'The entry to look up. Without it, all are listed.' }),
    service: arg.string({ doc: 'Ask only this service, such as files.' }),
    split: arg.string({ doc: 'What separates the fields. The default is a colon for accounts, and otherwise spaces.' }),
    fail_key: arg.bool({ default: true, doc: 'Fail if the key is not found.' }),
  },
  returns: {
    ansible_facts:
      'getent_DATABASE: the other fields of each entry, by its first. Entries that share it make a list of lists.',
  },
  notes: ['On a host without getent, passwd, group and shadow are read from their files.'],
  example: `- getent:
    database: passwd
    key: deploy
- debug:
    msg: "{{ ansible_facts.getent_passwd.deploy[4] }}"`,
  read({ database, key, service }, host) {
    const ask = sh`${requireProgram('getent')}; getent ${option('-s', service)} ${key?.startsWith('-') && '--'} ${database} ${key}`;
    const hasFile = database === 'passwd' || database === 'group' || database === 'shadow';
    const script = hasFile
      ? sh`if ${hasProgram('getent')}; then ${ask}; else ${printEntry(database, key, true)}; fi`
      : ask;
    return queryProgram(host, script, { ok: [0, 1, NOT_FOUND, 3] });
  },
  plan({ database, key, split, fail_key }, { rc, stdout }) {
    const msg = COMPLAINTS[rc];
    if (msg && (rc !== NOT_FOUND || fail_key)) fail(msg);
    const separator = split || (/^(passwd|group|g?shadow)$/.test(database) ? ':' : undefined);
    const facts = { [`getent_${database}`]: rc === NOT_FOUND ? new Map([[key, null]]) : entriesOf(stdout, separator) };
    return { changes: [], result: { ansible_facts: facts, msg }, effects: [{ type: 'facts', facts }] };
  },
});

function entriesOf(text: string, separator: string | undefined): Map<string, string[] | string[][]> {
  const rows = new Map<string, string[][]>();
  for (const line of text.split('\n').filter(Boolean)) {
    const [first = '', ...rest] = separator === undefined ? line.trim().split(/\s+/) : line.split(separator);
    if (!rows.get(first)?.push(rest)) rows.set(first, [rest]);
  }
  return new Map(Array.from(rows, ([first, found]) => [first, found.length === 1 ? found[0]! : found]));
}
