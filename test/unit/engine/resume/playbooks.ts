// Makes playbooks for the model from a seed, and edits them as an operator might.
interface Node {
  [keyword: string]: unknown;
  act?: Record<string, unknown>;
  setting?: Record<string, unknown>;
}

export const HOSTS = ['a', 'b', 'c'];

interface Scope {
  depth: number;
  guards: string[];
  /** No failure may be injected here. */
  steady: boolean;
  /** A resume may start what is here again. */
  repeatable: boolean;
  linear: boolean;
  /** After a passing failure, the next try finds changes made, and so differs from an unbroken run, resumed or not. */
  retried?: boolean;
  rescuing?: boolean;
}

export class Generator {
  readonly plays: Node[] = [];
  readonly includes: Record<string, Node[]> = {};
  /** The values that hosts have before the run. */
  readonly initial: Record<string, string> = {};
  /** The counts that a block's restart may raise again. */
  readonly repeatable = new Set<string>();
  /** It has a guard that a failure lifts and that a resume cannot set again, so a refusal is a right answer. */
  mayBeRefused = false;
  private readonly leaves: { task: Node; list: Node[]; scope: Scope; handlers: Node[] }[] = [];
  private handlers: Node[] = [];
  private names = 0;

  constructor(private state: number) {
    const outside = this.chance(0.1) ? `all.${this.name('gate')}` : undefined;
    if (outside) this.plays.push(this.playOnBalancer(`set ${outside}`));
    for (let count = this.chance(0.3) ? 2 : 1; count > 0; count--) this.plays.push(this.play(outside ? [outside] : []));
    if (outside) this.plays.push(this.playOnBalancer(`unset ${outside}`));
    this.mayBeRefused ||= outside !== undefined;
  }

  files(): Record<string, string> {
    const lists = { 'site.yml': this.plays, ...this.includes };
    return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, JSON.stringify(list, null, 1)]));
  }

  /** Mulberry32. */
  below(limit: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * limit);
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** Makes a task fail on every host until the function that is returned has mended it. */
  breakTask(): (() => void) | undefined {
    const fit = this.leaves.filter(({ scope, task }) => !scope.steady && task.act);
    if (fit.length === 0) return undefined;
    const act = this.pick(fit).task.act!;
    act.broken = HOSTS;
    return () => delete act.broken;
  }

  /** Edits, adds or removes a task anywhere, finished or not. Nothing can take back what a removed task did `inFlight`. */
  edit(inFlight: boolean): void {
    if (this.leaves.length === 0) return;
    const { task, list, scope, handlers } = this.pick(this.leaves);
    this.handlers = handlers;
    const how = this.pick(['value', 'comment', 'insert', ...(inFlight ? [] : ['remove'])]);
    const index = list.indexOf(task);
    if (how === 'value' && task.setting && !task.when) task.setting.value = this.name('edited');
    else if (how === 'insert' && index !== -1) list.splice(index, 0, ...this.leaf(scope, list));
    // Nothing can take back what a removed task did in a block that starts again.
    else if (how === 'remove' && index !== -1 && !task.register && !scope.repeatable && !task.loop)
      list.splice(index, 1);
    else (task.setting ?? task.act!).comment = this.name('comment');
  }

  private name(prefix: string): string {
    return `${prefix}${this.names++}`;
  }

  private playOnBalancer(command: string): Node {
    return { hosts: 'balancer', gather_facts: false, tasks: [{ act: { command } }] };
  }

  private play(guards: string[]): Node {
    this.handlers = [];
    const pace = this.pick([{}, {}, { serial: 1 }, { serial: 2 }, { strategy: 'free' }]);
    const forced = this.chance(0.15);
    const scope = { depth: 0, guards, steady: false, repeatable: forced, linear: !('strategy' in pace) };
    const pre_tasks = this.chance(0.3) ? this.tasks(scope) : [];
    let tasks: Node[];
    if (forced) {
      const guard = this.name('guard');
      tasks = this.tasks({ ...scope, guards: [...guards, guard], depth: 3 });
      tasks.unshift({ act: { command: `set ${guard}` }, notify: guard });
      this.handlers.push({ name: guard, act: { command: `unset ${guard}` } });
    } else tasks = this.tasks(scope);
    return {
      hosts: 'web',
      gather_facts: false,
      force_handlers: forced,
      ...pace,
      pre_tasks,
      tasks,
      handlers: this.handlers,
    };
  }

  private tasks(scope: Scope): Node[] {
    const list: Node[] = [];
    for (let count = 1 + this.below(scope.depth === 0 ? 5 : 3); count > 0; count--)
      list.push(...(scope.depth < 3 && this.chance(0.4) ? this.compound(scope) : this.leaf(scope, list)));
    return list;
  }

  private leaf(scope: Scope, list: Node[]): Node[] {
    const { guards, steady } = scope;
    const key = this.name('key');
    const loop = this.chance(0.2) ? { loop: ['x', 'y', 'z'] } : undefined;
    const keys = loop ? loop.loop.map((item) => key + item) : [key];
    const written = loop ? `${key}{{ item }}` : key;
    const task: Node = { ...loop, ...(this.chance(0.5) && { name: key }), ...(this.chance(0.2) && { no_log: true }) };
    const after: Node[] = [];
    if (this.chance(0.5)) {
      task.act = { command: `count ${written}`, guards, steady };
      if (scope.repeatable) for (const one of keys) this.repeatable.add(one);
    } else {
      task.setting = { key: written, value: 'new', guards, steady };
      for (const host of HOSTS)
        for (const one of keys) this.initial[`${host}.${one}`] = this.pick(['old', 'old', 'new']);
      if (!loop && this.chance(0.6)) {
        task.notify = key;
        this.handlers.push({ name: key, act: { command: `load ${key}`, steady } });
      }
    }
    if (!loop && this.chance(0.3) && !scope.retried) {
      task.register = key;
      const command = `set ${key}.seen {{ ${key}.value }}-${key}`;
      after.push({ act: { command, guards, steady }, when: `${key} is changed` });
    }
    this.leaves.push({ task, list, scope, handlers: this.handlers });
    return [task, ...after];
  }

  private compound(outer: Scope): Node[] {
    const scope = { ...outer, depth: outer.depth + 1 };
    const { steady } = scope;
    const guard = this.name('guard');
    const step = (command: string, more = {}): Node => ({ act: { command, steady }, ...more });
    const guarded = (more: Partial<Scope>, name = guard) =>
      this.tasks({ ...scope, guards: [...scope.guards, name], ...more });
    const kinds = [
      'flat',
      'always',
      'always',
      'rollback',
      'rollback',
      'handled',
      'ignored',
      'include',
      'retried',
      'flush',
    ];
    switch (this.pick([...kinds, 'outside', 'once'])) {
      case 'always':
        return [{ block: [step(`set ${guard}`), ...guarded({ repeatable: true })], always: [step(`unset ${guard}`)] }];
      case 'rollback': {
        for (const host of HOSTS) this.initial[`${host}.${guard}`] = 'old';
        const deploy = (value: string) => ({ setting: { key: guard, value, steady }, notify: guard });
        this.handlers.push({ name: guard, act: { command: `load ${guard}`, steady } });
        const block = [deploy('new'), ...this.tasks({ ...scope, repeatable: true })];
        return [{ block, rescue: [deploy('old'), { fail: {} }] }];
      }
      case 'handled': {
        const block = [...this.tasks({ ...scope, steady: true, repeatable: true }), this.failing()];
        return [{ block, rescue: this.tasks({ ...scope, repeatable: true, rescuing: true }) }];
      }
      case 'ignored':
        return [{ ...this.failing(), ignore_errors: true }];
      case 'include': {
        const name = `${this.name('tasks')}.yml`;
        this.includes[name] = this.tasks(scope);
        return [{ include_tasks: name, ...(this.chance(0.3) && { when: "inventory_hostname != 'b'" }) }];
      }
      case 'retried':
        return [{ block: this.tasks({ ...scope, repeatable: true, retried: true }), retries: 1, delay: 0 }];
      case 'flush':
        // A handler that runs after the failure cannot be told from one that lifts the guard which notified it.
        this.mayBeRefused ||= scope.rescuing === true;
        return [{ meta: 'flush_handlers' }];
      case 'outside':
        this.mayBeRefused = true;
        return [step(`set ${guard}`), { block: guarded({ repeatable: true }), always: [step(`unset ${guard}`)] }];
      case 'once':
        // Only at the top do all hosts reach both ends together.
        if (!scope.linear || outer.depth > 0 || outer.repeatable) break;
        this.mayBeRefused = true;
        const once = this.pick([{ run_once: true }, { delegate_to: 'lb' }]);
        return [step(`set all.${guard}`, once), ...guarded({}, `all.${guard}`), step(`unset all.${guard}`, once)];
    }
    return [step(`set ${guard}`), ...guarded({}), step(`unset ${guard}`)];
  }

  private failing(): Node {
    return { act: { command: `count ${this.name('never')}`, broken: HOSTS } };
  }
}
