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
  /** Called only when a template reads a connection variable. */
  reached(): Reached;
}

interface Option {
  /** The names of one option. A name that is set gives its value to the others. */
  readonly spellings: readonly string[];
  /** The value when no spelling is set. */
  readonly fallback?: (sources: ConnectionSources) => Value | undefined;
}

const OPTIONS: readonly Option[] = [
  { spellings: ['ansible_host', 'ansible_ssh_host'], fallback: (sources) => sources.reached().name },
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
  { spellings: ['ansible_module_compression'], fallback: () => 'ZIP_DEFLATED' },
  { spellings: ['ansible_shell_executable'], fallback: ({ settings }) => settings.get('DEFAULT_EXECUTABLE') },
];

const BY_SPELLING = new Map(OPTIONS.flatMap((option) => option.spellings.map((name) => [name, option])));

export function describeConnection(sources: ConnectionSources): Layer {
  const tainted = {
    has: (name: string) => BY_SPELLING.get(name)?.spellings.some((one) => sources.reached().isTainted(one)) ?? false,
  };
  return {
    origin: 'runner itself',
    values: new DictView(
      () => namesIn(sources),
      (name) => read(name, sources),
    ),
    tainted,
  };
}

function read(name: string, sources: ConnectionSources): Value | undefined {
  const option = BY_SPELLING.get(name);
  if (option) {
    const { variables } = sources.reached();
    const set = option.spellings.find((spelling) => variables.has(spelling));
    return set ? variables.get(set) : (option.fallback?.(sources) ?? undefined);
  }
  const reached = name === 'ansible_delegated_vars' ? sources.reached() : undefined;
  return reached?.delegated ? new Dict([[reached.name, reached.variables]]) : undefined;
}

/** Nothing is rendered for this, so that a listing of names opens no vault. */
function namesIn(sources: ConnectionSources): string[] {
  const set = new Set(sources.reached().variables.keys());
  const isDefined = ({ spellings, fallback }: Option): boolean =>
    spellings.some((name) => set.has(name)) || (fallback?.(sources) ?? null) !== null;
  return OPTIONS.filter(isDefined).flatMap(({ spellings }) => spellings);
}
