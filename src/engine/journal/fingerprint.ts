// Tells whether a step would do now what a record says that it did.
import type { Task } from '../../project/model.ts';
import { keepsResult } from '../../project/register.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { parseJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import type { Call } from '../pipeline/call.ts';
import { targetOf } from '../pipeline/connect.ts';
import { isSame } from '../pipeline/input-tracker.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import { trackedRender } from '../pipeline/task-api.ts';
import type { Fingerprint, StepRecord, TemplateRecord } from './format.ts';
import { digest, stamp } from './stamps.ts';
import { isWithheld } from './stored-values.ts';

/** Besides the arguments, these change what a step does. */
const BEARING = ['become', 'become_user', 'remote_user', 'delegate_to', 'check_mode'] as const;

class ItemCount {
  next = 0;
}

export type WrittenTask = Pick<Fingerprint, 'task' | 'keywords' | 'verdict' | 'label'>;

/** The digests of a task as it is written. */
export function describeTask(task: Task): WrittenTask {
  const { action, args, computedArgs, name, context } = task;
  const written = (...names: Parameters<typeof context.keywords.get>[0][]): string =>
    fingerprint(names.map((keyword) => context.keywords.get(keyword)?.value ?? null));
  const environment = fingerprint(context.environment.map(({ value }) => value));
  return {
    task: digest(fingerprint([action, ...[...args, computedArgs].map((one) => one?.value ?? null)])),
    keywords: digest(written(...BEARING, 'register', 'until') + environment),
    verdict: digest(written('changed_when', 'failed_when')),
    label: digest(fingerprint([context.role?.name ?? null, name?.value ?? action]) + written('register', 'notify')),
  };
}

/** `digests` saves working out the same one for every host. */
export function fingerprintOf(call: Call, written: WrittenTask, digests: Map<string, string>): Fingerprint {
  const { step, module, given, tracker } = call;
  const item = step.task.loop && step.stateOf(ItemCount).next++;
  const keywords = BEARING.map((name) => orElse(null, () => step.keywords.value(name) ?? null));
  const environment = step.task.context.environment.map((one) => orElse(null, () => step.render(one)));
  // An unregistered result is not kept whole, so a step that gains `register` is another step.
  const setting = fingerprint([module.name, keepsResult(step.task), keywords, environment]);
  const args = fingerprint(new Dict(Array.from(given, ([name, { value }]) => [name, value])));
  const rendering = tracker!.fingerprint(setting + args, written.task + module.name, module.pure);
  return { setting: remember(digests, setting, () => digest(setting)), item, ...written, ...rendering };
}

/** Whether it has the same arguments, and is for the same machine and user. `host` is the one that ran the record. */
export async function isSameCall(record: StepRecord, print: Fingerprint, call: Call, host: string): Promise<boolean> {
  const { setting = print.setting, keywords = print.keywords } = record;
  if (!isSame(record, print) || setting !== print.setting || keywords !== print.keywords) return false;
  return isSameDestination(record, call, host);
}

export async function isSameDestination({ destination }: StepRecord, call: Call, host: string): Promise<boolean> {
  return destination === undefined || (await destinationOf(call, host)) === destination;
}

/** What a step whose task is as it was would now get that it did not have. */
export async function differenceOf(record: StepRecord, print: Fingerprint, call: Call, host: string): Promise<string> {
  if (record.target !== (call.delegate ?? host)) return 'another delegate';
  if (record.destination !== undefined) {
    const [before, now] = [partsOf(record.destination), partsOf(await destinationOf(call, host))];
    if (before.address !== now.address) return 'another address, port or connection';
    if (before.login !== now.login) return 'another login';
    if (before.become !== now.become) return 'another "become" user';
  }
  if ((record.setting ?? print.setting) !== print.setting)
    return 'other values for "become", "check_mode" or "environment"';
  return isSame(record, print) ? 'other values in its template' : 'other values in its arguments';
}

export function partsOf(destination: string): Record<'address' | 'login' | 'become', string> {
  const [, address = '', login = '', become = ''] = /^(.*) (\S*) (\S*)$/s.exec(destination) ?? [];
  return { address, login, become };
}

async function destinationOf({ step, signal, delegate }: Call, host: string): Promise<string> {
  const target = targetOf(step.as(host), { signal, delegate });
  return step.run.rendering(() => orElse('', () => step.run.options.connections.destinationOf(target)));
}

/** A file that is gone was most likely a temporary one, removed by a later step. */
export function hasSameFiles({ files = {} }: StepRecord, step: Step): boolean {
  return Object.entries(files).every(([path, seen]) => (stamp(path, step.taskRun.stamps) ?? seen) === seen);
}

/** Whether the files and templates that the module used would come out the same. */
export async function hasSameSources(record: StepRecord, step: Step): Promise<boolean> {
  const { templates = [] } = record;
  return hasSameFiles(record, step) && step.run.rendering(() => templates.every((one) => rendersTheSame(one, step)));
}

function rendersTheSame(template: TemplateRecord, step: Step): boolean {
  let needsWithheld = false;
  const render = (): boolean => {
    try {
      return isSame(template, trackedRender(step, template.path, parseJson(template.options) as Dict).print);
    } catch (error) {
      needsWithheld = isWithheld(error);
      throw error;
    }
  };
  return orElse(false, render) || needsWithheld;
}
