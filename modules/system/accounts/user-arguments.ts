import { arg, fail, type ArgsOf, type Task } from 'playbook-runner';
import { isPossibleName } from './database.ts';

const elsewhere = (system: string): { doc: string } => ({ doc: `Only for ${system}. It has no effect on Linux.` });

export const userArgs = {
  name: arg.string({ required: true, aliases: ['user'], doc: "The user's name." }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the account should exist.' }),
  uid: arg.int({ doc: 'Its number.' }),
  non_unique: arg.bool({ default: false, doc: 'Allow a uid that another user has.' }),
  uid_min: arg.int({ doc: 'The lowest number that a new user may get.' }),
  uid_max: arg.int({ doc: 'The highest number that a new user may get.' }),
  system: arg.bool({ default: false, doc: 'Make a new user a system account.' }),
  group: arg.string({ doc: 'Its primary group, by name or number.' }),
  groups: arg.list(arg.string(), { doc: 'Its other groups. It leaves any that are not listed, unless append is set.' }),
  append: arg.bool({ default: false, doc: 'Only add it to groups.' }),
  comment: arg.string({ doc: 'Its description, or GECOS field.' }),
  shell: arg.path({ doc: 'Its login shell.' }),
  home: arg.path({ doc: 'Its home folder.' }),
  create_home: arg.bool({ default: true, aliases: ['createhome'], doc: 'Create the home folder if it is missing.' }),
  move_home: arg.bool({ default: false, doc: 'Move the old home folder when home changes.' }),
  skeleton: arg.string({ doc: 'The folder that a new home is copied from.' }),
  umask: arg.string({ doc: "The umask that sets a new home's mode." }),
  seuser: arg.string({ doc: 'The SELinux user of a new account.' }),
  password: arg.string({ secret: true, doc: 'The hash of its password.' }),
  update_password: arg.choice(['always', 'on_create'], { default: 'always', doc: 'When to set the password.' }),
  password_lock: arg.bool({ doc: 'Lock or unlock the password. Other ways to log in are not affected.' }),
  expires: arg.float({ doc: 'When the account ends, in seconds since 1970. A negative number means never.' }),
  password_expire_min: arg.int({ doc: 'The fewest days between changes of the password.' }),
  password_expire_max: arg.int({ doc: 'The most days between changes of the password.' }),
  password_expire_warn: arg.int({ doc: 'How many days of warning come before the password expires.' }),
  password_expire_account_disable: arg.int({
    doc: 'How many days after the password expires the account is disabled.',
  }),
  generate_ssh_key: arg.bool({ default: false, doc: 'Give it an SSH key if it has none.' }),
  ssh_key_type: arg.string({ default: 'rsa', doc: "The key's type." }),
  ssh_key_bits: arg.int({ doc: "The key's size, if not ssh-keygen's default." }),
  ssh_key_file: arg.path({ doc: "The key's file, from the home folder. The default is .ssh/id_ and the type." }),
  ssh_key_comment: arg.string({
    doc: 'The key\'s comment. The default is "ansible-generated on" and the host\'s name.',
  }),
  ssh_key_passphrase: arg.string({ secret: true, doc: "The key's passphrase." }),
  remove: arg.bool({ default: false, doc: 'With state absent, remove its home folder and mail too.' }),
  force: arg.bool({ default: false, doc: 'Remove it even while it is logged in, or replace its SSH key.' }),
  local: arg.bool({ default: false, doc: 'Look only in /etc/passwd, and not in a directory service.' }),
  hidden: arg.bool(elsewhere('macOS')),
  login_class: arg.string(elsewhere('BSD')),
  authorization: arg.string(elsewhere('Solaris')),
  profile: arg.string(elsewhere('Solaris')),
  role: arg.string(elsewhere('Solaris')),
};

export type UserArgs = ArgsOf<typeof userArgs>;

export function checkUserArgs(args: UserArgs): void {
  const { name } = args;
  if (!isPossibleName(name)) fail(`"${name}" is not a valid user name`, { name });
  for (const key of ['umask', 'uid_min', 'uid_max'] as const) {
    if (args.local && args[key] !== undefined) fail(`'${key}' can not be used with 'local'`);
  }
  if (args.state === 'absent') return;
  // These become fields of a line, in a file or on chpasswd's input.
  for (const key of ['password', 'comment', 'home', 'shell'] as const) {
    if (/[:\n]/.test(args[key] ?? '')) fail(`${key} cannot contain a colon or a line break`, { name });
  }
  if (/[\r\n]/.test(args.ssh_key_passphrase ?? '')) fail('ssh_key_passphrase cannot contain a line break', { name });
}

export function warnOfUserArgs({ password, append, groups }: UserArgs, task: Task): void {
  if (append && groups === undefined) task.warn("'append' is set, but has no effect without 'groups'.");
  const isCutShort = /^\$[156y]\$/.test(password ?? '') && !/^\$(1.*\$.{22}|[5y].*\$.{43}|6.*\$.{86})$/.test(password!);
  if (password && (isCutShort || !/^(?:[!*]+|!*\$\w+\$(?:.*\$)?[./=a-zA-Z\d]+|[./\w]{13})$/.test(password))) {
    task.warn('The input password appears to be no hash, so nobody can log in with it. Use password_hash.');
  }
}

export function groupNames({ groups = [] }: UserArgs): string[] {
  const names = groups.flatMap((item) => item.split(',')).map((item) => item.trim());
  return [...new Set(names.filter(Boolean))];
}
