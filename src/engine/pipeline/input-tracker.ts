// Watches what a step draws on, and where it runs, so that a resume can tell whether the step is still the same.
import type { Account } from '../../host/host.ts';
import type { HostObserver } from '../../host/target.ts';
import { DictView } from '../../values/value.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { toText } from '../../values/print.ts';
import { once } from '../../waiting/replay.ts';
import type { Rendering, TemplateRecord } from '../journal/format.ts';
import { digest, stamp } from '../journal/stamps.ts';
import type { Step } from './step.ts';

/** Names whose answer may differ from one call to the next. */
const VOLATILE = {
  variable: ['now', 'template_run_date'],
  filter: ['random', 'shuffle', 'random_mac', 'password_hash', 'strftime', 'vault'],
  lookup: ['pipe', 'lines', 'url', 'password', 'random_choice', 'random_string'],
  test: [] as string[],
};

/** These lookups report on the world, so another answer is another value, unless a command draws on chance or the clock. */
const REPORTING = /(^|\.)(pipe|lines|url)$/;
const BY_CHANCE =
  /(^|[;&|(`])\s*(\S*\/)?(date|uuidgen|mktemp|mcookie|pwgen|shuf|openssl rand)(?![\w./-])|\$\{?RANDOM|\/u?random\b/;

export class InputTracker implements HostObserver {
  /** The step to render with. */
  readonly step: Step;
  /** What the module itself has used. */
  readonly files: Record<string, string> = {};
  readonly templates: TemplateRecord[] = [];
  /** How the module's host was reached, once it has been. */
  destination: string | undefined;
  cwd: string | undefined;
  private readonly answers = new Set<string>();
  private readonly names = new Set<string>();
  private readonly filesRead = new Set<string>();
  private isVolatile = false;
  private readsEnvironment = false;

  constructor(private readonly unobserved: Step) {
    this.step = unobserved.observed({
      variable: (name) => {
        this.names.add(name);
        this.isVolatile ||= VOLATILE.variable.includes(name);
      },
      plugin: (kind, name) => {
        const short = name.slice(name.lastIndexOf('.') + 1);
        this.isVolatile ||= VOLATILE[kind].includes(short);
        this.readsEnvironment ||= kind === 'lookup' && short === 'env';
      },
      file: (path) => this.filesRead.add(path),
      answer: (name, terms, results) => {
        if (!REPORTING.test(name)) return;
        const isByChance = !name.endsWith('url') && terms.some((term) => BY_CHANCE.test(toText(term)));
        if (!isByChance)
          this.answers.add(once(`digest ${name} ${fingerprint([...terms])}`, () => digest(fingerprint(results))));
      },
    });
  }

  get volatile(): boolean {
    return this.isVolatile;
  }

  onDestination(destination: string): void {
    this.destination = destination;
  }

  using(target: string, { machineId, cwd }: Account): void {
    this.cwd = cwd;
    this.step.run.announce({ type: 'machine', target, destination: this.destination!, machineId });
  }

  started(target: string, { scratch, bootId }: Account, pid: number): void {
    this.step.run.announce({ type: 'process', host: this.step.host, process: { target, pid, scratch, bootId } });
  }

  sawFile(path: string): void {
    const seen = stamp(path, this.step.taskRun.stamps);
    if (seen) this.files[path] = seen;
  }

  /** For `text`, which was rendered from `written` with this tracker's step. A `pure` step gets its old answers back. */
  fingerprint(text: string, written: string, pure = false): Rendering {
    const sources = [written, ...(pure ? [] : this.answers)].join('\n');
    return { rendered: digest(text), inputs: this.isVolatile ? this.inputs(sources) : undefined };
  }

  /** Undefined where something was read that cannot be summed up, such as other hosts' variables. */
  private inputs(written: string): string | undefined {
    const values = [...this.names].sort().map((name) => [name, this.unobserved.scope.find(name)?.value] as const);
    if (this.readsEnvironment || values.some(([, value]) => value instanceof DictView)) return undefined;
    const files = [...this.filesRead].map((path) => stamp(path, this.step.taskRun.stamps));
    return digest([written, ...files, ...values.map(([name, value]) => name + fingerprint(value))].join('\n'));
  }
}

export function isSame(one: Rendering, other: Rendering): boolean {
  return one.rendered === other.rendered || (one.inputs !== undefined && one.inputs === other.inputs);
}
