import { write, type Draft, type Family, type Generator } from '../case.ts';
import type { Random } from '../random.ts';

const MODES = ['0644', '0600', '755', '2750', '4755', '1777', 'u+x', 'go-rwx', 'a=rX', 'u=rw,g=u,o=', 'g+s', '+x', 420];

export function attributes(random: Random, probability = 0.25): Record<string, unknown> {
  const owners = { owner: ['bin', 'root', '4242', 'daemon'], group: ['bin', 'root', '4242', 'adm'] };
  return { ...random.some({ ...owners, mode: MODES }, probability), ...random.some({ owner: ['nosuch'] }, 0.01) };
}

/** Shell code that leaves something, or nothing, at `path`. */
export function anything(random: Random, path: string, text = 'old\n'): string {
  const file = write(path, text);
  const made = random.pick([
    ':',
    ':',
    file,
    file,
    `${file}; chmod ${random.pick(['600', '4755', '2755', '444', '666'])} ${path}`,
    `${file}; chown bin:adm ${path}; chmod ${random.pick(['640', '6755'])} ${path}`,
    `${file}; ln ${path} ${path}.twin`,
    `mkdir ${path}`,
    `mkdir -m ${random.pick(['700', '2775'])} ${path}; chgrp adm ${path}`,
    `mkdir -p ${path}/sub; echo 1 >${path}/a; echo 2 >${path}/sub/b; chmod 4750 ${path}/a; ln -s a ${path}/l`,
    `${write(`${path}.real`, text)}; chmod 640 ${path}.real; ln -s ${path}.real ${path}`,
    `mkdir ${path}.real; ln -s ${path}.real ${path}`,
    `ln -s ${path}.gone ${path}`,
  ]);
  return `${random.chance(0.1) ? 'chgrp adm .; chmod 2775 .; ' : ''}${made}`;
}

/** Now and then the task runs as a user who owns the folder, and perhaps not what it holds. */
export function asAnyone(generate: Generator): Generator {
  return (random, names): Draft => {
    const draft = generate(random, names);
    const keywords = { ...random.some({ diff: [true] }, 0.2), ...draft.keywords };
    if (!random.chance(0.12)) return { ...draft, keywords };
    const setup = `${draft.setup ?? ''}\nchown -h ${random.pick(['-R', '-R', ''])} deploy:deploy .`;
    return { ...draft, setup, keywords: { ...keywords, become: true, become_user: 'deploy' } };
  };
}

const destination = (random: Random): string => random.pick(['t', 't', 't', 't', 't/', 't/new', 'x/y/t', 'x/y/']);
const writing = (random: Random): Record<string, unknown> => ({
  ...attributes(random),
  ...random.some({ force: [false], follow: [true], backup: [true] }, 0.2),
  ...random.some({ validate: ['grep -q new %s', 'false %s'], mode: ['preserve'], directory_mode: ['0750'] }, 0.1),
});

const file: Generator = (random, { dir }) => {
  const state = random.pick(['absent', 'directory', 'directory', 'file', 'hard', 'link', 'link', 'touch', undefined]);
  const isLink = state === 'link' || state === 'hard';
  const times = ['preserve', 'now', '202103040506.07'];
  return {
    setup: `${anything(random, 't')}; ${isLink ? anything(random, 's') : ':'}`,
    args: {
      path: `${dir}/${random.pick(['t', 't', 't', 't', 't', 't/', 't/new/deep'])}`,
      state,
      ...(isLink && { src: state === 'link' && random.chance(0.5) ? 's' : `${dir}/s` }),
      ...random.some({ force: [true] }, isLink ? 0.5 : 0.05),
      ...random.some({ recurse: [true] }, state === 'directory' ? 0.4 : 0.02),
      ...random.some({ follow: [false] }),
      ...random.some({ modification_time: times, access_time: times }, 0.15),
      ...attributes(random, 0.35),
    },
  };
};

const copy: Generator = (random, { id, dir }) => {
  const source = random.pick([
    { content: random.pick(['new\n', 'old\n', '', 'new é', { a: [1, true] }]) },
    { content: 'new\n' },
    { src: `${id}/one` },
    { src: `${id}/${random.pick(['tree', 'tree/', 'tree/sub', 'empty', 'nosuch'])}` },
    { src: `${dir}/one`, remote_src: true },
    { src: `${dir}/${random.pick(['s', 's', 's/'])}`, remote_src: true },
    { src: `${dir}/${random.pick(['tree', 'tree/'])}`, remote_src: true },
  ]);
  const tree = 'mkdir -p tree/sub; echo 1 >tree/a; echo 3 >tree/sub/b; chmod 700 tree; chmod 750 tree/sub tree/a';
  const local = {
    one: random.pick(['new\n', 'old\n', '#!new\n']),
    'tree/a': '1\n',
    'tree/sub/b': '#!3\n',
    'empty/': '',
  };
  const remote = `echo new >one; chmod 750 one; ${tree}; ${anything(random, 's', 'new\n')}`;
  return {
    setup: `${anything(random, 't')}; ${'remote_src' in source ? remote : ':'}`,
    files: Object.fromEntries(Object.entries(local).map(([name, text]) => [`${id}/${name}`, text])),
    args: { ...source, dest: `${dir}/${destination(random)}`, ...writing(random) },
  };
};

const template: Generator = (random, { id, dir }) => ({
  setup: anything(random, 't'),
  files: {
    [`${id}/t.j2`]: random.pick([
      'old\n',
      'new {{ 1 + 1 }}\n\n',
      'new é\n  {% if true %}\n  yes\n  {% endif %}\nend',
      '{% for n in [1, 2] -%}\nnew {{ n }}\r\n{%+ endfor %}\n',
      '#jinja2: trim_blocks: False\n{% if 1 %}\nnew\n{% endif %}\n',
      '',
    ]),
  },
  args: {
    src: `${id}/t.j2`,
    dest: `${dir}/${destination(random)}`,
    ...writing(random),
    ...random.some({ trim_blocks: [false], lstrip_blocks: [true], newline_sequence: ['\r\n', '\\r'] }, 0.2),
    ...random.some({ output_encoding: ['latin-1', 'utf-16'] }, 0.1),
  },
});

const assemble: Generator = (random, { id, dir }) => {
  const names = random.several(['10-a.conf', '2-b.conf', 'B.txt', '.hidden', 'a.conf'], 5);
  const parts = names.map((name) => [name, random.pick(['new\n', 'bare', '', 'two\n\n'])] as const);
  const isRemote = random.chance(0.5);
  return {
    setup: `${anything(random, 't', 'new\n')}; mkdir -p parts/sub; ${parts.map(([name, text]) => write(`parts/${name}`, text)).join('; ')}`,
    files: { [`${id}/sub/`]: '', ...Object.fromEntries(parts.map(([name, text]) => [`${id}/${name}`, text])) },
    args: {
      src: isRemote ? `${dir}/parts` : id,
      remote_src: isRemote,
      dest: `${dir}/t`,
      ...random.some({ delimiter: ['\n', '\\n', '# --', '--\n', 'a\\tb\\n', 'é', ''] }, 0.6),
      ...random.some({ regexp: ['conf$', '^\\d'], ignore_hidden: [true], backup: [true] }),
      ...attributes(random, 0.15),
    },
  };
};

const FOUND_TREE = `mkdir -p top/a/b top/.dot top/shut; cd top; echo alpha >one.log; printf 'x\\nbeta 1\\n' >a/two.txt; : >a/b/three.log
echo h >.hid.log; echo d >.dot/four.txt; head -c 3000 /dev/zero >big.bin; chmod 600 one.log; chmod 755 a/two.txt; chmod 700 shut
ln -s one.log link.log; ln -s a dirlink; ln -s gone broken; cd ..`;

const find: Generator = (random, { dir }) => ({
  setup: FOUND_TREE,
  args: {
    paths: random.pick([`${dir}/top`, `${dir}/top/`, [`${dir}/top/a`, `${dir}/nosuch`], `${dir}/top/one.log`]),
    ...random.some({ recurse: [true], file_type: ['any', 'directory', 'link', 'file'] }, 0.6),
    ...random.pick([
      random.some({ patterns: ['*.log', '*.log,*.txt', ['t*', 'a'], '[!o]*'], excludes: ['one*', ['a']] }, 0.5),
      { use_regex: true, ...random.some({ patterns: ['.*\\.log$', 'o', ['^t']], excludes: ['.*e'] }, 0.6) },
    ]),
    ...random.some({ hidden: [true], follow: [true], depth: [1, 2] }),
    ...random.some(
      {
        size: ['1k', '-1k', '0', '6'],
        age: ['1d', '-1w'],
        contains: ['beta', '.*1$', 'lph'],
        read_whole_file: [true],
        mode: ['0644', 'u+x', '600'],
        exact_mode: [false],
        get_checksum: [true],
      },
      0.13,
    ),
  },
});

const stat: Generator = (random, { dir }) => ({
  setup: anything(random, 't'),
  args: {
    path: `${dir}/${random.pick(['t', 't', 't', 't/a', 't/l'])}`,
    ...random.some({ follow: [true], get_checksum: [false], get_mime: [false], get_attributes: [false] }, 0.4),
    ...random.some({ checksum_algorithm: ['md5', 'sha256'] }),
  },
});

const slurp: Generator = (random, { dir }) => ({ setup: anything(random, 't', 'é\0\n'), args: { src: `${dir}/t` } });

const fetch: Generator = (random, { id, dir }) => ({
  setup: anything(random, 't'),
  files: random.pick([{}, { [`fetched/${id}/t`]: random.pick(['old\n', 'other\n']) }]),
  args: {
    src: `${dir}/t`,
    dest: `fetched/${id}${random.pick(['', '/', '/t'])}`,
    ...random.some({ flat: [true], fail_on_missing: [false], validate_checksum: [false] }, 0.45),
  },
});

const tempfile: Generator = (random, { dir }) => ({
  setup: anything(random, 't'),
  args: {
    path: `${dir}${random.pick(['', '', '/t'])}`,
    prefix: 'temporary.',
    ...random.some({ state: ['directory'], suffix: ['.x', ''] }, 0.5),
  },
});

const PACKED = `mkdir -p in/app/bin; echo 1 >in/app/conf; echo 2 >in/app/bin/run; echo 3 >in/top.txt; chmod 750 in/app/bin/run
ln -s conf in/app/link; find in -exec touch -h -d 2019-05-06 {} +`;

const unarchive: Generator = (random, { dir }) => {
  const [name, pack] = random.pick([
    ['p.tar', 'tar -cf'],
    ['p.tar.gz', 'tar -czf'],
    ['p.tar.xz', 'tar -cJf'],
    ['p.zip', 'zip -qry'],
  ] as const);
  const there = 'cp -a in out';
  const changes = ['echo 9 >out/app/conf', 'chmod 600 out/top.txt', 'rm out/top.txt', 'chown bin out/app/conf'];
  const start = random.pick(['mkdir out', 'mkdir out', there, `${there}; ${random.pick(changes)}`]);
  return {
    setup: `${PACKED}; (cd in; ${pack} ../${name} app top.txt); ${random.chance(0.05) ? ':' : start}; rm -r in`,
    observe: `rm ${name}`,
    args: {
      src: `${dir}/${name}`,
      dest: `${dir}/out`,
      remote_src: true,
      ...random.pick([{}, {}, { exclude: random.pick([['top.txt'], ['app/bin/*']]) }, { include: ['app/conf'] }]),
      ...random.some({ list_files: [true], keep_newer: [true], creates: [`${dir}/out/top.txt`] }, 0.15),
      ...(name !== 'p.zip' && random.some({ extra_opts: [['--strip-components=1']] }, 0.15)),
      ...random.some({ owner: ['bin'], group: ['adm'], mode: ['0750', 'go-rwx', 'u=rwX,g=rX,o='] }, 0.2),
    },
  };
};

const archive: Generator = (random, { dir }) => ({
  setup: PACKED,
  // The bytes of an archive depend on the program that made it, so only its members are compared.
  observe: `for f in $(find . -name 'made*' -o -name '*.gz' -o -name '*.zip' -o -name '*.tar' -o -name '*.xz' | sort); do
    echo $f $(stat -c '%a %U %G' $f); { unzip -Z1 $f || tar -tf $f || gzip -dc $f || xz -dc $f; } 2>/dev/null | sort; rm $f; done`,
  args: {
    path: random
      .pick([['app'], ['app/'], ['top.txt'], ['*'], ['app/conf', 'top.txt'], ['app/bin', 'nosuch'], ['nosuch']])
      .map((path) => `${dir}/in/${path}`),
    ...random.some({ dest: [`${dir}/made`] }, 0.85),
    ...random.some({ format: ['zip', 'tar', 'xz'] }, 0.5),
    ...random.some({ force_archive: [true], remove: [true], exclude_path: [[`${dir}/in/top.txt`]] }, 0.2),
    ...random.some({ exclusion_patterns: [['*run']], mode: ['0600'], owner: ['bin'] }, 0.15),
  },
});

const synchronize: Generator = (random, { dir }) => ({
  setup: `${PACKED}; ${random.pick([':', 'mkdir out', 'cp -a in out', 'cp -a in out; echo 9 >out/top.txt; echo 8 >out/more'])}`,
  // Both ends are on the host.
  keywords: { delegate_to: 'a' },
  args: {
    src: `${dir}/${random.pick(['in', 'in/', 'in/', 'in/top.txt', 'nosuch'])}`,
    dest: `${dir}/out`,
    ...random.some(
      { archive: [false], recursive: [true, false], delete: [true], checksum: [true], times: [false] },
      0.2,
    ),
    ...random.some(
      { copy_links: [true], existing_only: [true], perms: [false], rsync_opts: [['--exclude=bin']] },
      0.15,
    ),
  },
});

const anyones = (modules: Family['modules']): Family['modules'] =>
  Object.fromEntries(Object.entries(modules).map(([name, generate]) => [name, asAnyone(generate)]));

export const FILES: Family = { isContained: true, modules: anyones({ file, copy, template, assemble }) };
export const READERS: Family = { isContained: true, modules: anyones({ find, stat, slurp, fetch, tempfile }) };
export const ARCHIVES: Family = {
  isContained: true,
  modules: { unarchive, archive },
  packages: ['zip', 'unzip', 'xz-utils'],
};
export const RSYNC: Family = { isContained: true, modules: { synchronize }, packages: ['rsync'] };
