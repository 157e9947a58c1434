import { arg, defineModule, fail, fileArgs, inspectFile, openText, planFile, requireEditable } from 'playbook-runner';
import type { Change, RemoteFile, WantedFile } from 'playbook-runner';
import { editIni } from './ini-text.ts';
import { backupArg } from './shared/arguments.ts';
import { usedBy } from './shared/arguments.ts';
import { contentDiff } from './shared/diffs.ts';
import { EDIT_NOTES } from './shared/editing.ts';
import { FILE_RETURNS, planDescribed } from './shared/fields.ts';
import { planOwnAttributes } from './shared/unfollowed.ts';

export default defineModule({
  name: 'ini_file',
  summary: 'Set or remove an option or a section in an INI file, leaving the rest as it is.',
  args: {
    path: arg.path({ required: true, aliases: ['dest'], doc: 'The file.' }),
    section: arg.string({ doc: 'The section. Without it, the part before the first section.' }),
    section_has_values: arg.list(
      arg.object({
        option: arg.string({ required: true, doc: 'An option that the section must have.' }),
        value: arg.string({ doc: 'Its value.' }),
        values: arg.list(arg.string(), { doc: 'Or any of these values.' }),
      }),
      { doc: 'Chooses among sections of the same name.' },
    ),
    option: arg.string({ doc: 'The option. Without it, the whole section is meant.' }),
    value: arg.string({ doc: 'Its value.' }),
    values: arg.list(arg.string(), { doc: 'Its values, each on a line of its own.' }),
    state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be there.' }),
    exclusive: arg.bool({ default: true, doc: "Replace or remove the option's other values too." }),
    allow_no_value: arg.bool({ default: false, doc: 'Allow an option with no value and no equals sign.' }),
    no_extra_spaces: arg.bool({ default: false, doc: 'Write no spaces around the equals sign.' }),
    ignore_spaces: arg.bool({ default: false, doc: 'Leave a line that differs only in those spaces.' }),
    modify_inactive_option: arg.bool({ default: true, doc: 'Take over a line where the option is commented out.' }),
    create: arg.bool({ default: true, doc: 'Create the file and its folders if they are missing.' }),
    follow: arg.bool({ default: false, doc: 'Write through a link, instead of replacing it.' }),
    backup: backupArg,
    ...fileArgs,
  },
  exclusive: [['value', 'values']],
  returns: {
    path: 'The file.',
    msg: 'What was done.',
    backup_file: 'The name of the backup, if one was made.',
    ...FILE_RETURNS,
  },
  notes: [
    ...EDIT_NOTES,
    'Check mode also predicts a change of owner or mode.',
    'A missing final line break is added only when something else changes.',
    'allow_no_value adds a bare option only if no value is given; Ansible adds one beside an option that has its value already.',
  ],
  example: `- community.general.ini_file:
    path: /etc/php/8.2/fpm/php.ini
    section: PHP
    option: memory_limit
    value: 256M`,
  async read(args, host) {
    const { path, owner, group, attributes } = args;
    const uses = usedBy(args, 'content');
    return requireEditable(
      await inspectFile(host, path, { content: true, follow: true, owner, group, attributes, uses }),
    );
  },
  plan(args, before) {
    const { path, value, section_has_values = [] } = args;
    const values = value === undefined ? (args.values ?? []) : [value];
    if (args.state === 'present' && !args.allow_no_value && values.length === 0) {
      fail("Parameter 'value(s)' must be defined, unless allow_no_value is set");
    }
    if (!before.exists && !args.create) fail(`Destination ${path} does not exist!`, { rc: 257 });
    const conditions = section_has_values.map((condition) => {
      if (condition.value !== undefined && condition.values)
        fail('parameters are mutually exclusive: value|values found in section_has_values');
      return {
        option: condition.option,
        values: condition.value === undefined ? (condition.values ?? []) : [condition.value],
      };
    });
    const file = openText(before.content, 'utf-8');
    const edit = editIni(file.text, { ...args, values: [...new Set(values)], conditions });
    const content = edit && file.save(edit.text);
    const changes = planIni(before, { ...args, content, createParents: true }, args.follow);
    const own = before.link && args.follow ? [] : changes;
    return {
      ...planDescribed(own, before.link?.stat ?? before.stat, { path, msg: edit?.msg ?? 'OK' }, changes),
      diff: (asked) => contentDiff(before, content, asked),
    };
  },
});

/** Without `follow`, a link is replaced by an edit, and otherwise gets the attributes itself. */
function planIni(before: RemoteFile, wanted: WantedFile, follow: boolean): Change[] {
  const { link, path } = before;
  if (link && follow) return planFile(before, wanted);
  if (!wanted.content) return planOwnAttributes(before, wanted);
  return planFile(link ? { ...before, realPath: path, kind: 'link' } : before, wanted);
}
