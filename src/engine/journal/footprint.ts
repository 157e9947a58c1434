// What a call may do to its host, going by its arguments. A plan names its resources, but an action has to be guessed at.
import { posix, resolve } from 'node:path';
import { toText } from '../../values/print.ts';
import type { Call } from '../pipeline/call.ts';
import { isDeclaredUnchanging } from '../pipeline/wrappers/change-limit.ts';
import { readCommandLine, type CommandLine } from './command-line.ts';
import type { Footprint } from './format.ts';

const CHECKING = /\b(health|verif|validat|smoke|probe|wait|(curl|ping|status|tests?|ready)\b)|check(?!out)/i;
const LONGEST_PATH = 4096;

/** Of an action. `touched` is absent if it surely only reads. */
export function footprintOf(call: Call): Footprint {
  const { step, entry } = call;
  const { performs, writesLocalFiles } = step.run.options.project.modules.traitsOf(entry);
  const { operands, appended, acting, reachesFurther } = commandLineOf(call);
  const added = appended.length > 0 ? appended : undefined;
  if (performs === 'command-line' && acting.length + operands.length === 0)
    return added ? { touched: [], appended, nature: 'logs' } : {};
  const dest = textOf(call, 'dest');
  const fetched = writesLocalFiles && dest ? resolve(step.task.context.playbookFolder, dest) : undefined;
  const isRequest = performs === 'http-request' && !dest && /^(GET|HEAD)$/i.test(textOf(call, 'method') ?? 'GET');
  const words = [step.taskRun.info.name, ...acting.map((word) => posix.basename(word))];
  const checks = step.task.context.keywords.has('until') || words.some((word) => CHECKING.test(word));
  const nature = isRequest || isDeclaredUnchanging(step) ? 'probes' : checks ? 'checks' : undefined;
  return { touched: operands, appended: added, fetched, nature, reachesFurther };
}

/** Where its relative paths start, once it has reached its host. */
export function folderOf(call: Call): string | undefined {
  const [start, chdir] = [call.tracker!.cwd, textOf(call, 'chdir')];
  if (chdir?.startsWith('/')) return chdir;
  return start && chdir ? posix.join(start, chdir) : start;
}

/** The words in its arguments that may be paths which it reads. A pattern stands for its folder. */
export function mentionsOf(call: Call): string[] {
  const values = [...call.given]
    .filter(([name]) => name !== call.module.freeForm && name !== 'chdir')
    .flatMap(([, { value }]) => [value].flat())
    .filter((value) => typeof value === 'string' && value.length < LONGEST_PATH && !value.includes('\n'));
  const words = [...commandLineOf(call).named, ...values.map(toText)];
  return words.map((word) => word.replace(/^[\w-]+=/, '').replace(/[^/]*[*?[].*$/, '')).filter(Boolean);
}

function commandLineOf(call: Call): CommandLine {
  const { freeForm } = call.module;
  const argv = [call.given.get('argv')?.value ?? []].flat().map(toText).join(' ');
  return readCommandLine((freeForm && textOf(call, freeForm)) ?? argv);
}

function textOf({ given }: Call, name: string): string | undefined {
  const value = given.get(name)?.value;
  return value === undefined || value === null ? undefined : toText(value);
}
