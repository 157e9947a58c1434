import { arg, type ArgsOf } from 'playbook-runner';
import { DEFAULT_DPKG_OPTIONS } from '../manager/apt-get.ts';

export const aptArgs = {
  name: arg.list(arg.string(), {
    aliases: ['package', 'pkg'],
    doc: 'Packages, each `name[:arch]` with an optional `=version` or `>=version`. Wildcards are allowed.',
  }),
  state: arg.choice(['absent', 'build-dep', 'fixed', 'latest', 'present'], {
    default: 'present',
    doc: '`build-dep` installs what building the packages needs; `fixed` also repairs broken dependencies.',
  }),
  deb: arg.path({ doc: 'A .deb file on the host, several with commas between them, or a URL for the host to fetch.' }),
  upgrade: arg.choice(['dist', 'full', 'no', 'safe', 'yes'], {
    doc: 'Upgrade everything. `dist` and `full` may remove packages to do so; `yes` and `safe` may not.',
  }),
  update_cache: arg.bool({ aliases: ['update-cache'], doc: 'Refresh the indexes first.' }),
  cache_valid_time: arg.int({ default: 0, doc: 'Refresh the indexes if they are more than this many seconds old.' }),
  update_cache_retries: arg.int({ default: 5, doc: 'How many times to try refreshing.' }),
  update_cache_retry_max_delay: arg.int({ default: 12, doc: 'The longest pause between tries, in seconds.' }),
  purge: arg.bool({ default: false, doc: 'Remove configuration files with their packages.' }),
  autoremove: arg.bool({ default: false, doc: 'Remove the dependencies that nothing needs any more.' }),
  autoclean: arg.bool({ default: false, doc: 'Delete downloaded files that are no longer offered.' }),
  clean: arg.bool({ default: false, doc: 'Delete all downloaded files first.' }),
  default_release: arg.string({ aliases: ['default-release'], doc: 'The release to prefer, as with `apt-get -t`.' }),
  install_recommends: arg.bool({
    aliases: ['install-recommends'],
    doc: "Whether to install recommended packages too. The default is the host's.",
  }),
  only_upgrade: arg.bool({ default: false, doc: 'Leave out the packages that are not installed.' }),
  fail_on_autoremove: arg.bool({ default: false, doc: 'Fail rather than remove any package.' }),
  force: arg.bool({ default: false, doc: 'Pass `--force-yes`, which overrides every safeguard.' }),
  allow_unauthenticated: arg.bool({
    default: false,
    aliases: ['allow-unauthenticated'],
    doc: 'Accept packages whose signature cannot be checked.',
  }),
  allow_downgrade: arg.bool({
    default: false,
    aliases: ['allow-downgrade', 'allow_downgrades', 'allow-downgrades'],
    doc: 'Let an older version replace the installed one.',
  }),
  allow_change_held_packages: arg.bool({ default: false, doc: 'Change packages that are on hold.' }),
  dpkg_options: arg.string({ default: DEFAULT_DPKG_OPTIONS, doc: "dpkg's long options, with commas between them." }),
  policy_rc_d: arg.int({ doc: 'What policy-rc.d answers meanwhile. 101 keeps packages from starting services.' }),
  lock_timeout: arg.int({ default: 60, doc: "How many seconds to wait for another program's lock." }),
  force_apt_get: arg.bool({ default: false, doc: 'Has no effect: apt-get is always used.' }),
  auto_install_module_deps: arg.bool({
    default: true,
    doc: 'On a host with no indexes and no python3-apt, refresh the indexes, as Ansible does. Nothing is installed.',
  }),
};

export type AptArgs = ArgsOf<typeof aptArgs>;

/** apt-get's options for these arguments. */
export function aptFlags(args: AptArgs): string[] {
  const recommends = args.install_recommends;
  return [
    args.force && '--force-yes',
    args.autoremove && '--auto-remove',
    args.allow_unauthenticated && '--allow-unauthenticated',
    args.allow_downgrade && '--allow-downgrades',
    args.allow_change_held_packages && '--allow-change-held-packages',
    args.default_release && `--target-release=${args.default_release}`,
    recommends !== undefined && (recommends ? '--install-recommends' : '--no-install-recommends'),
  ].filter((flag): flag is string => Boolean(flag));
}

/** As `aptFlags`, for a command that installs. */
export function installFlags(args: AptArgs): string[] {
  return [...aptFlags(args), ...(args.fail_on_autoremove ? ['--no-remove'] : [])];
}
