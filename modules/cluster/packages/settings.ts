// The arguments, and what they come to once `config` is merged in.
import { arg, fail, type ArgsOf, type Plain } from 'playbook-runner';
import { isMapping } from '../../shared/mapping.ts';
import { topologyArgs } from './roles.ts';
import { asList, asMapping, asSwitch, type Mapping } from './shapes.ts';

export const MANDATORY = ['conntrack', 'iptables', 'openssl', 'curl', 'unzip', 'semanage', 'kmod'];

export const packagesArgs = {
  state: arg.choice(['present', 'resolved', 'finalized', 'verified'], {
    default: 'present',
    doc: '`present` changes hosts; `resolved` only computes; `finalized` writes `dest`; `verified` fails on drift.',
  }),
  config: arg.dict({
    default: {},
    doc: "A whole `services.packages` mapping of KubeMarine's, or a finalized document. Another argument replaces the key of its name.",
  }),
  associations: arg.dict({ doc: 'Overrides and further associations, at the top or under an OS family.' }),
  mandatory: arg.dict({ doc: `Switches for ${MANDATORY.join(', ')}. All are on by default.` }),
  manage: arg.list(arg.string(), {
    doc: 'The associations that `present` installs, by default the mandatory ones; or that `verified` checks, by default all.',
  }),
  install: arg.data({ doc: 'Packages for every host: a list, or `include` and `exclude` lists.' }),
  upgrade: arg.data({ doc: 'Packages to upgrade, likewise. `include` defaults to all.' }),
  remove: arg.data({ doc: 'Packages to remove, likewise.' }),
  cache_versions: arg.bool({ doc: 'Whether new nodes get the versions that the others run. The default is true.' }),
  kubernetes_version: arg.string({ doc: 'Selects among `recommended_versions`, such as v1.34.2.' }),
  recommended_versions: arg.dict({
    default: {},
    doc: 'Version patterns by association, then Kubernetes version or `default`, then OS family.',
  }),
  cluster_hosts: arg.list(arg.string(), {
    doc: "Every node, whether staying, joining or leaving. The default is the play's hosts before `--limit`.",
  }),
  ...topologyArgs,
  removed_hosts: arg.list(arg.string(), { default: [], doc: 'The hosts, or groups, that are leaving the cluster.' }),
  allow_downgrade: arg.bool({ default: false, doc: 'Let an older version replace the installed one.' }),
  lock_timeout: arg.int({ default: 1200, doc: "How many seconds to wait for the package manager's lock." }),
  dest: arg.string({
    default: 'cluster_finalized.yaml',
    doc: 'The file that `finalized` writes, on the controller and relative to the playbook.',
  }),
};

export type PackagesArgs = ArgsOf<typeof packagesArgs>;

export interface PackageList {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

export interface Settings extends Omit<
  PackagesArgs,
  'config' | 'associations' | 'mandatory' | 'cache_versions' | ListName
> {
  readonly associations: Mapping;
  readonly mandatory: Readonly<Record<string, boolean>>;
  readonly cache_versions: boolean;
  readonly install: PackageList;
  readonly upgrade: PackageList;
  readonly remove: PackageList;
}

type ListName = 'install' | 'upgrade' | 'remove';

const CONFIG_KEYS = ['associations', 'mandatory', 'cache_versions', 'install', 'upgrade', 'remove', 'package_manager'];

export function readSettings({ config: given, ...args }: PackagesArgs, warn: (message: string) => void): Settings {
  const section = isMapping(given.services) ? given.services.packages : given;
  const config = asMapping(section, 'config', CONFIG_KEYS);
  if (config.package_manager !== undefined)
    warn('config.package_manager is ignored: other modules manage repositories');
  const switches = asMapping(args.mandatory ?? config.mandatory, 'mandatory', MANDATORY);
  const list = (name: ListName): PackageList => readList(name, args[name] ? args[name].toPlain() : config[name]);
  return {
    ...args,
    associations: asMapping(args.associations ?? config.associations, 'associations'),
    mandatory: Object.fromEntries(
      MANDATORY.map((name) => [name, asSwitch(switches[name] ?? true, `mandatory.${name}`)]),
    ),
    cache_versions: args.cache_versions ?? asSwitch(config.cache_versions ?? true, 'cache_versions'),
    install: list('install'),
    upgrade: list('upgrade'),
    remove: list('remove'),
  };
}

function readList(name: ListName, value: Plain | undefined): PackageList {
  const written = isMapping(value) ? asMapping(value, name, ['include', 'exclude']) : { include: value ?? [] };
  const isEmpty = Object.keys(written).length === 0;
  if (written.include === undefined && !isEmpty && name !== 'upgrade') fail(`${name} needs an include list`);
  const include = written.include === undefined && !isEmpty ? ['*'] : asList(written.include, `${name}.include`);
  if (name === 'remove' && include.some((entry) => /^\*+([:=.-]\*+)*$/.test(entry))) {
    fail('remove cannot be "*", which is every package: name those to remove');
  }
  return { include, exclude: asList(written.exclude, `${name}.exclude`) };
}
