import { arg, decodeText, defineModule, fail, inspectFile, pythonRegex } from 'playbook-runner';
import type { ArgsOf, Fields, Outcome, Reader } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { Stopwatch } from './polling.ts';
import { addressesOf, portReader, readConnections, TCP_STATES } from './ports.ts';

const STATE_NAMES = Object.keys(TCP_STATES) as (keyof typeof TCP_STATES)[];

const specs = {
  host: arg.string({ default: '127.0.0.1', doc: 'The address of the port, as the host sees it.' }),
  port: arg.int({ doc: 'A TCP port.' }),
  path: arg.path({ doc: 'A file on the host.' }),
  state: arg.choice(['absent', 'drained', 'present', 'started', 'stopped'], {
    default: 'started',
    doc: 'started or present: open, or there. stopped or absent: closed, or gone. drained: without connections.',
  }),
  search_regex: arg.string({ doc: 'Also wait until the file holds this, or the port sends it.' }),
  timeout: arg.int({
    default: 300,
    doc: 'How many seconds to wait at most. Without port or path, it just waits so long.',
  }),
  delay: arg.int({ default: 0, doc: 'How many seconds to wait before the first look.' }),
  sleep: arg.int({ default: 1, doc: 'How many seconds to wait between looks.' }),
  connect_timeout: arg.int({ default: 5, doc: 'How many seconds a connection may take.' }),
  active_connection_states: arg.list(arg.choice(STATE_NAMES), {
    default: STATE_NAMES,
    doc: 'The TCP states that count for drained.',
  }),
  exclude_hosts: arg.list(arg.string(), { doc: 'Hosts whose connections do not count for drained.' }),
  msg: arg.string({ doc: 'The message if time runs out.' }),
};

type Args = ArgsOf<typeof specs>;

interface Condition {
  /** Completes "Timeout when waiting for". */
  readonly subject: string;
  /** Fields for the result, once it holds. */
  readonly test: (secondsLeft: number) => Promise<Fields | undefined>;
}

export default defineModule({
  name: 'wait_for',
  summary: 'Wait for a port, a file, some text in either, or just for a time.',
  args: specs,
  returns: {
    elapsed: 'The seconds that it took.',
    match_groups: 'The groups of search_regex.',
    match_groupdict: 'Those that have names.',
  },
  notes: [
    'For a port the host needs bash or BusyBox, and for drained it must be Linux.',
    'With search_regex, each look brings the whole file to the controller.',
    'It looks at least once, even if delay has used up timeout. The groups are also returned for a port.',
  ],
  example: `- wait_for:
    port: 5432
    timeout: 60`,
  readOnly: true,
  preview: ({ path, port, host, timeout, state }) => ({
    command: `wait for ${path || port ? `${path || `${host}:${port}`} to be ${state}` : `${timeout} seconds`}`,
    onlyReads: true,
  }),
  async run(args, host, { signal }): Promise<Outcome> {
    const { state, port = null, path = null, search_regex = null } = args;
    const watch = new Stopwatch(signal);
    const condition = await conditionOf(args, host);
    await watch.pause(args.delay + (condition ? 0 : args.timeout));
    const found = condition && (await watch.until(args.timeout, args.sleep, condition.test));
    if (condition && !found)
      fail(args.msg || `Timeout when waiting for ${condition.subject}`, { elapsed: watch.elapsed });
    const plain = { changed: false, state, port, path, search_regex, match_groups: [], match_groupdict: {} };
    return { result: { ...plain, ...found, elapsed: watch.elapsed } };
  },
});

async function conditionOf(args: Args, host: Reader): Promise<Condition | undefined> {
  const { port, path, state } = args;
  if (port && path) fail('port and path parameter exclude each other', { elapsed: 0 });
  if ((path && state === 'stopped') || (!port && state === 'drained')) {
    fail(`state=${state} should only be given with a port`, { elapsed: 0 });
  }
  if (args.exclude_hosts && state !== 'drained')
    fail('exclude_hosts should only be with state=drained', { elapsed: 0 });
  if (path) return onPath(args, path, host);
  if (!port) return undefined;
  return state === 'drained' ? drained(args, port, host) : onPort(args, port, host);
}

/** Without a pattern, any text will do. */
function matcher(pattern = ''): (text: string) => Fields | undefined {
  const regex = pythonRegex(pattern, { multiline: true });
  return (text) => {
    const match = regex.search(text);
    if (!match) return undefined;
    const named = Array.from(regex.groupNames.keys(), (name) => [name, match.group(name) ?? null] as const);
    return { match_groups: match.groups, match_groupdict: new Map(named) };
  };
}

function onPath({ state, search_regex }: Args, path: string, host: Reader): Condition {
  if (state === 'absent') {
    return {
      subject: `${path} to be absent.`,
      test: async () => ((await inspectFile(host, path, { follow: true })).exists ? undefined : {}),
    };
  }
  const match = matcher(search_regex);
  return {
    subject: search_regex ? `search string ${search_regex} in ${path}` : `file ${path}`,
    async test() {
      const { exists, parent, stat, link, content } = await inspectFile(host, path, {
        follow: true,
        content: Boolean(search_regex),
      });
      if (parent.closed) fail(`Failed to stat ${path}, Permission denied`);
      const found = exists ? match(content ? decodeText(content) : '') : undefined;
      return found && { ...found, ...fileFields(link?.stat ?? stat) };
    },
  };
}

async function onPort(
  { host: hostname, state, search_regex, connect_timeout }: Args,
  port: number,
  host: Reader,
): Promise<Condition> {
  const readPort = await portReader(host, { hostname, port });
  const address = `${hostname}:${port}`;
  if (state === 'stopped' || state === 'absent') {
    return {
      subject: `${address} to stop.`,
      test: async () => ((await readPort('none', connect_timeout)) === undefined ? {} : undefined),
    };
  }
  const match = matcher(search_regex);
  let mismatches = 0;
  return {
    subject: search_regex ? `search string ${search_regex} in ${address}` : address,
    async test(secondsLeft) {
      // Most servers send their greeting in one piece. If that did not match, read until a time limit that grows with each try.
      const limit = search_regex ? (mismatches === 0 ? 'greeting' : 'all') : 'none';
      const text = await readPort(limit, Math.min(connect_timeout * Math.max(mismatches, 1), secondsLeft));
      if (text === undefined) return undefined;
      mismatches++;
      return match(text);
    },
  };
}

async function drained(args: Args, port: number, host: Reader): Promise<Condition> {
  const [own = [], ...excluded] = await Promise.all(
    [args.host, ...(args.exclude_hosts ?? [])].map((name) => addressesOf(host, name)),
  );
  const states = args.active_connection_states.map((name) => TCP_STATES[name]);
  const isOwn = (address: string): boolean =>
    own.includes(address) || own.includes(address.includes(':') ? '::' : '0.0.0.0');
  return {
    subject: `${args.host}:${port} to drain`,
    async test() {
      const active = (await readConnections(host)).filter(
        (one) => one.port === port && states.includes(one.state) && isOwn(one.local),
      );
      return active.every(({ remote }) => excluded.flat().includes(remote)) ? {} : undefined;
    },
  };
}
