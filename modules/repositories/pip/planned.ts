// What pip would do, as far as a plan can tell without running it: pip builds packages even to simulate.
import { foreseeFiles, inspectFile, type ForeseeContext, type Reader, type Script } from 'playbook-runner';
import { PlannedPackages } from '../../packages/planned/model.ts';
import { canonicalName, isMet, parseFreeze } from './requirements.ts';

export interface Foreseeable {
  /** The virtual environment or the pip program, or `system`. */
  readonly environment: string;
  readonly virtualenv: string | undefined;
  readonly state: string;
  readonly packages: readonly string[];
  /** Only pip can tell whether there is anything to do, even if all the packages are there. */
  readonly isOpen: boolean;
  /** Prints what is installed. */
  readonly listing: Script;
}

/** What earlier tasks would have done to one environment. */
interface Environment {
  readonly task: string;
  /** The requirements that they have surely left met, or surely removed, each after its state. */
  readonly settled: readonly string[];
}

class PlannedEnvironments {
  readonly byName = new Map<string, Environment>();
}

const WRITES_NOTHING = { PYTHONDONTWRITEBYTECODE: '1', PIP_DISABLE_PIP_VERSION_CHECK: '1', PIP_NO_CACHE_DIR: '1' };

/** Gives whether it would change anything. Where that is not known, the step is unknown. */
export async function foreseePip(data: Foreseeable, context: ForeseeContext): Promise<boolean> {
  const { environment, virtualenv, state, packages } = data;
  const { forecast, host } = context;
  const { byName } = forecast.model(PlannedEnvironments);
  const earlier = byName.get(environment);
  const wanted = packages.map((one) => `${state === 'absent' ? 'absent' : 'present'} ${one}`);
  if (!data.isOpen && wanted.every((one) => earlier?.settled.includes(one))) return false;
  if (earlier) forecast.doubt(`it is not known what pip brings along in "${earlier.task}"`, earlier.task);
  else if (!(await isDue(data, host))) return false;
  byName.set(environment, { task: forecast.task, settled: forecast.isConditional ? [] : wanted });
  forecast.approximate('only pip can tell which packages and versions it takes');
  const { home } = await host.account();
  const roots = virtualenv === undefined ? ['/usr/local', `${home}/.local`] : [];
  await foreseeFiles(context, {
    mayMake: virtualenv === undefined ? roots.flatMap((root) => [`${root}/bin`, `${root}/lib`]) : [virtualenv],
    mayEdit: (path) =>
      /\/(site|dist)-packages\/./.test(path) && [virtualenv, ...roots].some((root) => path.startsWith(`${root}/`)),
  });
  return true;
}

async function isDue({ virtualenv, state, packages, isOpen, listing }: Foreseeable, host: Reader): Promise<boolean> {
  const forecast = host.forecast!;
  if (virtualenv !== undefined && !(await inspectFile(host, `${virtualenv}/bin/activate`, { uses: [] })).exists)
    return true;
  const { rc, stdout } = await host.query(listing, { ok: 'any', env: WRITES_NOTHING, reads: [] });
  const installed = parseFreeze(stdout);
  const names = packages.map((one) => /^[\w.-]+(?=\s*([[<>=!~]|$))/.exec(one)?.[0]);
  const isThere = (name = ''): boolean => installed.has(canonicalName(name));
  const due = packages.filter(
    (one, at) => names[at] && (state === 'absent' ? isThere(names[at]) : !isMet(one, installed)),
  );
  const { packages: planned, unlistedAfter } = forecast.model(PlannedPackages);
  // The system's own packages bring Python's, under names that need not be alike.
  const python = [...planned.values()].find(({ name }) => name.startsWith('python'));
  const task =
    virtualenv === undefined ? (unlistedAfter ?? (python && forecast.changedBy(`package:${python.name}`))) : undefined;
  if (task) forecast.doubt(`it is not known which Python packages "${task}" leaves`, task);
  if (rc !== 0) forecast.doubt('pip cannot list what is installed');
  if (due.length === 0 && state !== 'forcereinstall' && (isOpen || names.includes(undefined)))
    forecast.doubt('only pip can tell whether there is anything to do');
  return due.length > 0 || state === 'forcereinstall' || forecast.isDoubted;
}
