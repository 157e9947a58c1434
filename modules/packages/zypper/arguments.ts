import { arg, type ArgsOf } from 'playbook-runner';

export const zypperArgs = {
  name: arg.list(arg.string(), {
    required: true,
    aliases: ['pkg'],
    doc: 'Packages, such as git, docker>=24, a file or a URL. A leading - or ~ removes one, and * with latest means all.',
  }),
  state: arg.choice(['absent', 'installed', 'latest', 'present', 'removed', 'dist-upgrade'], {
    default: 'present',
    doc: 'What the packages should be.',
  }),
  type: arg.choice(['package'], {
    default: 'package',
    doc: "Patterns and patches are left to the collection's module.",
  }),
  update_cache: arg.bool({ default: false, aliases: ['refresh'], doc: 'Refresh the repositories first.' }),
  disable_gpg_check: arg.bool({ default: false, doc: 'Do not check signatures.' }),
  auto_import_keys: arg.bool({ default: false, doc: 'Trust new signing keys when installing.' }),
  disable_recommends: arg.bool({ default: true, doc: 'Leave out recommended packages.' }),
  force: arg.bool({ default: false, doc: "zypper's --force." }),
  force_resolution: arg.bool({ default: false, doc: 'Let the solver remove packages that are in the way.' }),
  oldpackage: arg.bool({ default: false, doc: 'Allow downgrades. A name with a version implies it.' }),
  replacefiles: arg.bool({ default: false, doc: 'Install in spite of conflicts between files.' }),
  allow_vendor_change: arg.bool({ default: false, doc: 'For dist-upgrade.' }),
  clean_deps: arg.bool({ default: false, doc: 'Also remove what only the removed packages needed.' }),
  extra_args: arg.string({ doc: 'Further options for the command.' }),
};

export type ZypperArgs = ArgsOf<typeof zypperArgs>;
