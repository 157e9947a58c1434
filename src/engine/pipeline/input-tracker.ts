// Watches what a step draws on, so that a resume can tell whether the step is still the same.
import { DictView } from '../../values/value.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import type { Fingerprint, StepRecord } from '../journal/format.ts';
import { digest, stamp } from '../journal/stamps.ts';
import type { Step } from './step.ts';

/** Names whose answer may differ from one call to the next. */
const VOLATILE = {
  variable: ['now', 'template_run_date'],
  filter: ['random', 'shuffle', 'random_mac', 'password_hash', 'strftime', 'vault'],
  lookup: ['pipe', 'lines', 'url', 'password', 'random_choice', 'random_string'],
  test: [] as string[],
};

export class InputTracker {
  /** The step to render with. */
  readonly step: Step;
  /** What the module itself has used. */
  readonly files: Record<string, string> = {};
  readonly templates: NonNullable<StepRecord['templates']>[number][] = [];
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
    });
  }

  get volatile(): boolean {
    return this.isVolatile;
  }

  sawFile(path: string): void {
    const seen = stamp(path, this.step.taskRun);
    if (seen) this.files[path] = seen;
  }

  /** For `text`, which was rendered from `written` with this tracker's step. */
  fingerprint(text: string, written: string): Omit<Fingerprint, 'task'> {
    return { rendered: digest(text), inputs: this.isVolatile ? this.inputs(written) : undefined };
  }

  /** Undefined where something was read that cannot be summed up, such as other hosts' variables. */
  private inputs(written: string): string | undefined {
    const values = [...this.names].sort().map((name) => [name, this.unobserved.scope.find(name)?.value] as const);
    if (this.readsEnvironment || values.some(([, value]) => value instanceof DictView)) return undefined;
    const files = [...this.filesRead].map((path) => stamp(path, this.step.taskRun));
    return digest([written, ...files, ...values.map(([name, value]) => name + fingerprint(value))].join('\n'));
  }
}

export function isSame(one: Omit<Fingerprint, 'task'>, other: Omit<Fingerprint, 'task'>): boolean {
  return one.rendered === other.rendered || (one.inputs !== undefined && one.inputs === other.inputs);
}
