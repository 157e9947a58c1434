// The connection variables that a task sees where nothing sets them. `hostvars` does not have them.
import type { Settings } from '../config/settings.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Context } from '../project/model.ts';
import { Dict, DictView, type Value } from '../values/value.ts';

export interface Reached {
  /** The host that the task connects to. */
  readonly name: string;
  readonly delegated: boolean;
  /** Its variables, each rendered when it is read. */
  readonly variables: Dict;
  isTainted(variable: string): boolean;
}

interface ConnectionSources {
  readonly context: Context;
  readonly settings: Settings;
  /** Asked only if one of these variables is. */
  reached(): Reached;
}

interface Option {
  /** One that is set gives its value to the others. */
  readonly spellings: readonly string[];
  /** For when none of them is. */
  readonly fallback?: (situation: ConnectionSources) => Value | undefined;
}

const OPTIONS: readonly Option[] = [
  { spellings: ['ansible_host', 'ansible_ssh_host'], fallback: (situation) => situation.reached().name },
  {
    spellings: ['ansible_user', 'ansible_ssh_user'],
    fallback: ({ context, settings }) =>
      context.keywords.get('remote_user')?.value ?? settings.get('DEFAULT_REMOTE_USER'),
  },
  {
    spellings: ['ansible_port', 'ansible_ssh_port'],
    fallback: ({ settings }) => settings.value('DEFAULT_REMOTE_PORT'),
  },
  {
    spellings: ['ansible_connection'],
    fallback: ({ context, settings }) => context.keywords.get('connection')?.value ?? settings.get('DEFAULT_TRANSPORT'),
  },
  {
    spellings: ['ansible_private_key_file', 'ansible_ssh_private_key_file'],
    fallback: ({ settings }) => settings.get('DEFAULT_PRIVATE_KEY_FILE'),
  },
  { spellings: ['ansible_password', 'ansible_ssh_pass'] },
  {
    spellings: ['ansible_timeout', 'ansible_ssh_timeout'],
    fallback: ({ settings }) => settings.value('DEFAULT_TIMEOUT'),
  },
  { spellings: ['ansible_pipelining', 'ansible_ssh_pipelining'], fallback: () => false },
  { spellings: ['ansible_shell_executable'], fallback: ({ settings }) => settings.get('DEFAULT_EXECUTABLE') },
];

const BY_SPELLING = new Map(OPTIONS.flatMap((option) => option.spellings.map((name) => [name, option])));

export function describeConnection(situation: ConnectionSources): Layer {
  const tainted = {
    has: (name: string) => BY_SPELLING.get(name)?.spellings.some((one) => situation.reached().isTainted(one)) ?? false,
  };
  return {
    origin: 'runner itself',
    values: new DictView(
      () => namesIn(situation),
      (name) => read(name, situation),
    ),
    tainted,
  };
}

function read(name: string, situation: ConnectionSources): Value | undefined {
  const option = BY_SPELLING.get(name);
  if (option) {
    const { variables } = situation.reached();
    const set = option.spellings.find((spelling) => variables.has(spelling));
    return set ? variables.get(set) : (option.fallback?.(situation) ?? undefined);
  }
  const reached = name === 'ansible_delegated_vars' ? situation.reached() : undefined;
  return reached?.delegated ? new Dict([[reached.name, reached.variables]]) : undefined;
}

/** Nothing is rendered for this, so that a listing of names opens no vault. */
function namesIn(situation: ConnectionSources): string[] {
  const set = new Set(situation.reached().variables.keys());
  const isDefined = ({ spellings, fallback }: Option): boolean =>
    spellings.some((name) => set.has(name)) || (fallback?.(situation) ?? null) !== null;
  return OPTIONS.filter(isDefined).flatMap(({ spellings }) => spellings);
}
