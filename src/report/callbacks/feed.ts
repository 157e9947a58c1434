// A run's events, as python/runner_bridge/callbacks/server.py takes them.
import type { RoleInfo } from '../../engine/definitions.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { COUNT_NAMES } from '../counts.ts';
import type { Listener, Play, Result, SafeEvent, Task } from '../safe/events.ts';
import { callbackFields } from './fields.ts';

/** Ansible has no method for an item whose host is lost, and a plan's `unknown` is what check mode skips. */
const ITEM_METHODS = {
  ok: 'ok',
  changed: 'ok',
  skipped: 'skipped',
  unknown: 'skipped',
  failed: 'failed',
  unreachable: 'failed',
};
const HOST_METHODS = { ...ITEM_METHODS, unreachable: 'unreachable' };

export class CallbackFeed implements Listener {
  /** By host, its latest task, and how often that has been tried. */
  private readonly latest = new Map<string, { readonly task: number; attempts: number }>();

  constructor(private readonly deliver: (event: Dict) => void) {}

  handle(event: SafeEvent): void {
    switch (event.type) {
      case 'run-start':
        return this.send('start', { path: event.playbooks[0] ?? '__adhoc_playbook__' });
      case 'play-start':
        return this.send('play', { ...describePlay(event.play), matched: event.hosts.length > 0 });
      case 'no-hosts-left':
        return this.send('no_hosts_left', {});
      case 'task-start':
        return this.send('task', { ...describeTask(event.task), notified: event.task.handler ? [...event.hosts] : [] });
      case 'host-start':
        this.latest.set(event.host, { task: event.task.id, attempts: 0 });
        return this.send('host', { task: BigInt(event.task.id), host: event.host });
      case 'retry':
        return this.retry(event);
      case 'item-result':
      case 'host-result':
        return this.result(event);
      case 'included': {
        const { source, hosts, label = null } = event;
        return this.send('include', {
          task: BigInt(this.latest.get(hosts[0]!)!.task),
          source,
          hosts: [...hosts],
          label,
        });
      }
      case 'task-end':
        return this.send('task_end', { task: BigInt(event.task.id) });
      case 'run-end': {
        const recap = Array.from(event.recap, ([host, counts]): [string, Dict] => [
          host,
          new Dict(COUNT_NAMES.map((name) => [name, BigInt(counts[name])])),
        ]);
        return this.send('stats', { recap: new Dict(recap), custom: event.stats });
      }
    }
  }

  private result(event: Result): void {
    const { status, task, host } = event;
    const isItem = event.type === 'item-result';
    if (!isItem && event.silent && builtinName(task.action) === 'meta') return;
    const ending = (isItem ? ITEM_METHODS : HOST_METHODS)[status];
    const told = {
      task: BigInt(task.id),
      host,
      delegate: event.delegate ?? null,
      status: ending,
      args: event.args() ?? null,
      result: callbackFields(event),
      options: new Dict(),
    };
    if (event.diff !== '') this.send('result', { ...told, method: 'v2_on_file_diff' });
    if (!isItem && ending === 'failed') told.options.set('ignore_errors', event.ignored);
    if (isItem) this.latest.set(host, { task: task.id, attempts: 0 });
    this.send('result', { ...told, method: `v2_runner_${isItem ? 'item_' : ''}on_${ending}` });
  }

  private retry({ task, host, delegate, retriesLeft }: Extract<SafeEvent, { type: 'retry' }>): void {
    const latest = this.latest.get(host);
    const attempts = latest?.task === task.id ? ++latest.attempts : 1;
    this.send('result', {
      method: 'v2_runner_retry',
      task: BigInt(task.id),
      host,
      delegate: delegate ?? null,
      status: 'failed',
      args: null,
      result: Dict.of({ attempts: BigInt(attempts), retries: BigInt(attempts + retriesLeft) }),
      options: new Dict(),
    });
  }

  private send(event: string, fields: Readonly<Record<string, Value>>): void {
    this.deliver(Dict.of({ event, ...fields }));
  }
}

function describePlay(play: Play): Record<string, Value> {
  const { keywords, roles } = play.definition();
  const hosts = [keywords.get('hosts') ?? []].flat().map(toText);
  keywords.set('name', play.name).set('hosts', hosts).set('check_mode', play.check);
  return { id: BigInt(play.id), keywords, path: pathOf(play), roles: roles.map(describeRole) };
}

function describeTask(task: Task): Record<string, Value> {
  const { keywords, roles } = task.definition();
  const [role] = roles;
  const prefix = role && task.name.startsWith(`${role.name} : `) ? `${role.name} : ` : '';
  const name = task.name.slice(prefix.length);
  keywords.set('name', name === task.action ? '' : name).set('action', task.action);
  return {
    id: BigInt(task.id),
    keywords,
    path: pathOf(task),
    prefix,
    unnamed: name,
    role: role ? describeRole(role) : null,
    handler: task.handler,
    statement: builtinName(task.action),
    resolved: task.action.includes('.') ? task.action : `ansible.builtin.${task.action}`,
  };
}

function describeRole({ shortName, path, collection }: RoleInfo): Dict {
  return Dict.of({ name: shortName, path, collection: collection ?? null });
}

export function pathOf({ place }: Task | Play): string {
  return place ? `${place.path}:${place.line}` : '';
}
