import { arg, type ArgsOf } from 'playbook-runner';

export const dnfArgs = {
  name: arg.list(arg.string(), {
    aliases: ['pkg'],
    doc: 'Packages (`name`, `name-version`, `name >= version`, with wildcards), `@groups`, files they provide, and paths or URLs of .rpm files.',
  }),
  state: arg.choice(['absent', 'present', 'installed', 'removed', 'latest'], {
    doc: 'The default is present, or absent with `autoremove`.',
  }),
  list: arg.string({ doc: 'Only list: installed, available, updates, repos, or the versions of a package.' }),
  update_cache: arg.bool({ default: false, aliases: ['expire-cache'], doc: 'Refresh the metadata first.' }),
  update_only: arg.bool({
    default: false,
    doc: 'Install nothing new. With dnf 4, what is installed is upgraded even under present.',
  }),
  security: arg.bool({ default: false, doc: 'With latest, take only security updates.' }),
  bugfix: arg.bool({ default: false, doc: 'With latest, take only bug fixes.' }),
  autoremove: arg.bool({ default: false, doc: 'Remove the dependencies that nothing needs any more.' }),
  allow_downgrade: arg.bool({ default: false, doc: 'Let an older version replace the installed one.' }),
  allowerasing: arg.bool({ default: false, doc: 'Remove installed packages that are in the way.' }),
  best: arg.bool({ doc: "Fail rather than settle for an older version. The default is the host's." }),
  nobest: arg.bool({ doc: 'The opposite of `best`.' }),
  skip_broken: arg.bool({ default: false, doc: 'Leave out what is not offered or cannot be installed.' }),
  install_weak_deps: arg.bool({ default: true, doc: 'Install recommended packages too.' }),
  enablerepo: arg.list(arg.string(), { default: [], doc: 'Repositories to use for this task.' }),
  disablerepo: arg.list(arg.string(), { default: [], doc: 'Repositories to leave out for this task.' }),
  enable_plugin: arg.list(arg.string(), { default: [], doc: 'Plugins to use for this task.' }),
  disable_plugin: arg.list(arg.string(), { default: [], doc: 'Plugins to leave out for this task.' }),
  exclude: arg.list(arg.string(), { default: [], doc: 'Packages not to consider.' }),
  disable_excludes: arg.string({ doc: 'Ignore the configured excludes of: all, main, or a repository.' }),
  disable_gpg_check: arg.bool({ default: false, doc: 'Accept packages whose signature cannot be checked.' }),
  sslverify: arg.bool({ default: true, doc: "Check the repositories' certificates." }),
  validate_certs: arg.bool({ default: true, doc: 'Check the certificate of a package that is given by URL.' }),
  conf_file: arg.string({ doc: 'Another configuration file.' }),
  installroot: arg.string({ default: '/', doc: 'The root folder to install into.' }),
  releasever: arg.string({ doc: 'The release to take packages from.' }),
  cacheonly: arg.bool({ default: false, doc: 'Use only what is already downloaded.' }),
  download_only: arg.bool({ default: false, doc: 'Download the packages without installing them.' }),
  download_dir: arg.string({ doc: 'Where `download_only` puts them.' }),
  lock_timeout: arg.int({
    default: 30,
    doc: "How many seconds to wait for rpm's lock. Another dnf is always waited for.",
  }),
  use_backend: arg.choice(['auto', 'dnf', 'dnf4', 'dnf5', 'yum', 'yum4'], {
    default: 'auto',
    doc: 'Has no effect: the first of dnf5, dnf and yum that the host has is used.',
  }),
  auto_install_module_deps: arg.bool({ default: true, doc: 'Has no effect: no Python library is needed.' }),
};

export type DnfArgs = ArgsOf<typeof dnfArgs>;

function present(flags: readonly (string | false | undefined)[]): string[] {
  return flags.filter((flag): flag is string => Boolean(flag));
}

/** The options that every subcommand takes. */
export function globalFlags(args: DnfArgs): string[] {
  const each = (option: string, values: readonly string[]): string[] =>
    values.flatMap((value) => value.split(',')).flatMap((value) => (value.trim() ? [`${option}=${value.trim()}`] : []));
  const best = args.nobest === undefined ? args.best : !args.nobest;
  const fetchesInsecurely = !args.validate_certs && args.name?.some((name) => name.includes('://'));
  return present([
    args.conf_file && `--config=${args.conf_file}`,
    args.installroot !== '/' && `--installroot=${args.installroot}`,
    args.releasever && `--releasever=${args.releasever}`,
    ...each('--disablerepo', args.disablerepo),
    ...each('--enablerepo', args.enablerepo),
    ...each('--disableplugin', args.disable_plugin),
    ...each('--enableplugin', args.enable_plugin),
    ...each('--exclude', args.exclude),
    args.disable_excludes && `--setopt=disable_excludes=${args.disable_excludes}`,
    args.disable_gpg_check ? '--nogpgcheck' : '--setopt=localpkg_gpgcheck=1',
    (!args.sslverify || fetchesInsecurely) && '--setopt=sslverify=0',
    args.cacheonly && '--cacheonly',
    best !== undefined && `--setopt=best=${Number(best)}`,
    `--setopt=install_weak_deps=${Number(args.install_weak_deps)}`,
    `--setopt=clean_requirements_on_remove=${Number(args.autoremove)}`,
  ]);
}

/** The options that follow `install` or `upgrade`. */
export function transactionFlags(args: DnfArgs, verb: 'install' | 'upgrade'): string[] {
  return present([
    args.allowerasing && '--allowerasing',
    args.skip_broken && '--setopt=strict=0',
    args.download_only && '--downloadonly',
    args.download_only && args.download_dir && `--setopt=destdir=${args.download_dir}`,
    verb === 'upgrade' && args.security && '--security',
    verb === 'upgrade' && args.bugfix && '--bugfix',
  ]);
}
