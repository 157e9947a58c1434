// `-vvv`: how a step's host is reached, and the arguments that its module got.
import { CommandFailed } from '../../../host/failure.ts';
import { isFailingCommand } from '../../../host/script.ts';
import type { ModuleEntry } from '../../../project/modules/entry.ts';
import { ModuleFailure } from '../../../operations/failure.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { quoteWord } from '../../../text/words.ts';
import { namesCredential } from '../../../values/everyday.ts';
import { toText } from '../../../values/print.ts';
import { SecretSet } from '../../../values/secret-set.ts';
import { collectingSecrets, mapScalars, Secret } from '../../../values/secrets.ts';
import { withUnknownsNamed } from '../../../values/unknown.ts';
import { argumentsOf, CENSORED_ARGUMENT, type Call } from '../call.ts';
import type { Dict, Value } from '../../../values/value.ts';
import { withKeysMasked, withUrlPasswordsMarked } from '../../secret-arguments.ts';
import { targetOf } from '../connect.ts';
import { orElse } from '../step.ts';
import type { Next } from '../wrapper.ts';

const VERBOSITY = 3;

export function tracing(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  return call.step.run.settings.get('DEFAULT_VERBOSITY') < VERBOSITY || call.caller ? next(call) : traced(call, next);
}

/** The arguments come last, because only the module can say which of them are secret. */
async function traced(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  if (!call.module.pure) await sayRoute(call);
  try {
    const outcome = await next(call);
    sayArguments(call, true);
    return outcome;
  } catch (error) {
    sayArguments(call, error instanceof ModuleFailure || error instanceof CommandFailed);
    throw error;
  }
}

async function sayRoute(call: Call): Promise<void> {
  const { run, taskRun } = call.step;
  // A connection's variables do not count among the task's secrets, so those of these lines are collected apart.
  const secrets = new SecretSet();
  for (const text of taskRun.info.secrets) secrets.add(text);
  const route = await run.rendering(() =>
    collectingSecrets(secrets, () =>
      orElse(undefined, () => run.options.connections.routeOf(targetOf(call.step, call))),
    ),
  );
  if (!route) return;
  const { transport, address, user, remoteShell, become } = route;
  const words = (command: readonly string[]): string => command.map(quoteWord).join(' ');
  const login = remoteShell.length === 0 ? '' : ` to ${address}${user ? ` as ${user}` : ''}`;
  const like = remoteShell.length === 0 || isFailingCommand(remoteShell) ? '' : `, like: ${words(remoteShell)}`;
  say(call, `connection: ${transport}${login}${like}`, secrets);
  if (become.length > 0) say(call, `become: ${isFailingCommand(become) ? 'by a plugin' : words(become)}`, secrets);
}

function sayArguments(call: Call, hasRun: boolean): void {
  const { step, module, entry } = call;
  const { secrets } = step.taskRun.info;
  const args = withUnknownsNamed(argumentsOf(call)) as Dict;
  for (const name of args.keys()) if (module.args[toText(name)]?.unlisted) args.set(name, CENSORED_ARGUMENT);
  const heading = `arguments of ${module.name}:`;
  if (step.hidden) say(call, `${heading} hidden by no_log`, secrets);
  else if (!hasRun) say(call, `${heading} ${args.keys().map(toText).join(', ')}`, secrets);
  else say(call, heading, secrets, withUndeclaredSecretsMarked(args, entry));
}

/** An action plugin has no way to declare its secrets. */
export function withUndeclaredSecretsMarked(args: Dict, { origin }: ModuleEntry): Value {
  const mark = (member: Value): Value => mapScalars(member, (scalar) => new Secret(scalar));
  return withUrlPasswordsMarked(origin === 'bridge' ? withKeysMasked(args, namesCredential, mark) : args);
}

function say({ step, delegate }: Call, text: string, secrets: SecretSet, value?: Value): void {
  const where = delegate === undefined ? step.host : `${step.host} -> ${delegate}`;
  step.run.emit({ type: 'notice', verbosity: VERBOSITY, text: `<${where}> ${text}`, secrets, value });
}
