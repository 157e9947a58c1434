import { isDeepStrictEqual } from 'node:util';
import { arg, defineModule, fail, fileArgs, inspectFile, openText, planFile, planRemoval } from 'playbook-runner';
import type { ArgsOf, Fields, Plan, RemoteFile } from 'playbook-runner';
import { textDiff } from '../../files/shared/diffs.ts';
import { yumOptions } from './yum-options.ts';

const specs = {
  name: arg.string({ required: true, doc: "The repository's ID." }),
  description: arg.string({ requiredIf: { state: 'present' }, doc: 'Its name for people.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be there.' }),
  file: arg.string({ doc: 'Its file, without ".repo". By default that is name.' }),
  reposdir: arg.path({ default: '/etc/yum.repos.d', doc: 'The folder of the file.' }),
  ...yumOptions,
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'yum_repository',
  summary: 'Write or remove a repository in a .repo file for dnf or yum.',
  args: specs,
  returns: { repo: 'The name argument.', state: 'The state argument.' },
  notes: [
    'The section gets exactly the options that are given. A file without sections is removed.',
    'The section keeps its place, and the rest of the file stays as it is; Ansible drops the comments.',
  ],
  example: `- yum_repository:
    name: example
    description: Example packages
    baseurl: https://packages.example.com/el/$releasever/$basearch
    gpgkey: https://packages.example.com/RPM-GPG-KEY`,
  async read(args, host): Promise<RemoteFile> {
    const { name, file = name, reposdir, state, baseurl, metalink, mirrorlist } = args;
    if (state === 'present' && (baseurl ?? metalink ?? mirrorlist) === undefined) {
      fail('state is present but any of the following are missing: baseurl, mirrorlist, metalink');
    }
    if (/[\r\n]/.test(name)) fail('name must be one line');
    const before = await inspectFile(host, `${reposdir}/${file}.repo`, { ...args, content: true, follow: true });
    return before.parent.exists ? before : fail(`Repo directory '${reposdir}' does not exist.`);
  },
  plan(args, before): Plan {
    const { name, state } = args;
    const result = { repo: name, state };
    const file = openText(before.content, 'utf-8');
    const sections = file.text.split(/^(?=\[.+\])/m);
    const isOwn = (section: string): boolean => section.startsWith(`[${name}]`);
    const own = sections.filter(isOwn);
    const wanted = state === 'present' ? [format(args)] : [];
    const diffTo = (after: string) => (): Fields => textDiff(before.path, before.content, Buffer.from(after));
    if (isDeepStrictEqual(own.map(parse), wanted.map(parse)))
      return { changes: planFile(before, args), result, diff: diffTo(file.text) };
    const at = own.length > 0 ? sections.findIndex(isOwn) : sections.length;
    const others = sections.filter((section) => !isOwn(section));
    // The comments at a section's end are about the next one.
    const edited = others.toSpliced(
      at,
      0,
      ...wanted,
      ...own.map((section) => /(?<=\n)([#;].*\n)*$/.exec(section)?.[0] ?? ''),
    );
    if (!edited.some((section) => section.startsWith('[')))
      return { changes: planRemoval(before), result, diff: diffTo('') };
    const text = edited.map((section) => section.replace(/(?<=[^\n])$/, '\n')).join('');
    return { changes: planFile(before, { ...args, content: file.save(text) }), result, diff: diffTo(text) };
  },
});

function format(args: Args): string {
  const given = (Object.keys(yumOptions) as (keyof typeof yumOptions)[]).map((key) => [key, args[key]] as const);
  const options = [...given, ['name', args.description] as const].sort(([one], [other]) => (one < other ? -1 : 1));
  const lines = options.flatMap(([key, value]) => {
    if (value === undefined) return [];
    const separator = key === 'baseurl' || key === 'gpgkey' ? '\n' : ' ';
    const text = typeof value === 'boolean' ? String(Number(value)) : [value].flat().join(separator);
    return `${key} = ${text.replaceAll('\n', '\n\t')}\n`;
  });
  return `[${args.name}]\n${lines.join('')}\n`;
}

/** A section's options, whatever their order and spacing. */
function parse(section: string): Map<string, string> {
  const options = section
    .replace(/^\s*[#;].*\n?/gm, '')
    .split(/\n(?=\S)/)
    .slice(1);
  return new Map(
    options.map((option) => {
      const [, key = option, value = ''] = /^([^=:]*)[=:](.*)$/s.exec(option) ?? [];
      return [key.trim().toLowerCase(), value.trim().replace(/\s*\n\s*/g, '\n')];
    }),
  );
}
