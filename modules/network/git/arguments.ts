import { arg, type ArgsOf } from 'playbook-runner';

export const gitArgs = {
  repo: arg.string({ required: true, aliases: ['name'], doc: 'The URL or path of the repository.' }),
  dest: arg.path({ requiredIf: { clone: true }, doc: 'The folder to check it out in.' }),
  version: arg.string({ default: 'HEAD', doc: 'A branch, a tag or a commit.' }),
  remote: arg.string({ default: 'origin', doc: 'The name of the remote.' }),
  refspec: arg.string({ doc: 'A further refspec to fetch, for a version that no branch or tag leads to.' }),
  reference: arg.string({ doc: 'A repository on the host to borrow objects from.' }),
  depth: arg.int({ doc: 'Fetch only so many commits.' }),
  single_branch: arg.bool({ default: false, doc: 'Clone only the history of version.' }),
  bare: arg.bool({ default: false, doc: 'Make a repository without a working tree.' }),
  separate_git_dir: arg.path({ doc: 'Keep the repository here, apart from the working tree.' }),
  clone: arg.bool({ default: true, doc: 'Clone it if it is not there. Otherwise only report the remote commit.' }),
  update: arg.bool({ default: true, doc: 'Fetch new commits into a clone that is there.' }),
  force: arg.bool({ default: false, doc: 'Discard changes to tracked files, and let tags move.' }),
  recursive: arg.bool({ default: true, doc: 'Check out submodules too.' }),
  track_submodules: arg.bool({ default: false, doc: 'Move submodules to the newest commit of their branch.' }),
  verify_commit: arg.bool({ default: false, doc: 'Require a good GPG signature on the commit or annotated tag.' }),
  gpg_allowlist: arg.list(arg.string(), {
    default: [],
    aliases: ['gpg_whitelist'],
    doc: 'The fingerprints of the keys whose signatures count.',
  }),
  accept_hostkey: arg.bool({ default: false, doc: "Do not check the SSH server's key." }),
  accept_newhostkey: arg.bool({ default: false, doc: 'Accept the key of an SSH server that is not yet known.' }),
  key_file: arg.path({ doc: 'The private SSH key, on the host.' }),
  ssh_opts: arg.string({ doc: 'Further options for ssh.' }),
  executable: arg.path({ doc: 'The git program.' }),
  umask: arg.mode({ doc: 'The umask for what git creates.' }),
  archive: arg.path({ doc: 'Also write the tree to this .zip, .tar, .tar.gz or .tgz file.' }),
  archive_prefix: arg.string({ doc: 'Put before each path in the archive.' }),
};

export type GitArgs = ArgsOf<typeof gitArgs>;
