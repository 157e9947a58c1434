// What needs root, other users or further programs.
import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const lines = (text: string) => text.trim().split('\n');

/** Check mode must predict the first run, and the second must find nothing to do. */
async function converge(host: LabHost, user: 'root' | 'deploy', tasks: string, files = {}, keywords = {}) {
  const project = scratchProject({
    inventory: host.inventoryLine(user, 'a'),
    'site.yml': playbook(tasks, keywords),
    ...files,
  });
  const first = (await project.play(['-v'])).succeeded();
  expect(first.recap.a!.changed, first.stdout).toBe(first.recap.a!.ok);
  for (const args of [['--check'], []]) {
    const again = (await project.play(args)).succeeded();
    expect(again.recap.a!.changed, again.stdout).toBe(0);
  }
  return { project, first };
}

describe.each(['no-python', 'busybox'] as const)('on %s', (image) => {
  let host: LabHost;

  beforeAll(async () => {
    host = await bootHost({ image, packages: image === 'busybox' ? [] : ['unzip'] });
  });

  test('owners are set, kept and inherited', async () => {
    await host.sh(`mkdir -p /srv/t/tree /srv/t/shared /srv/t/deep/er /srv/t/zip /srv/t/tar; cd /srv/t
      for f in kept setuid tree/one deep/er/file; do echo old >$f; chown 7:8 $f; done
      chmod 640 kept tree/one; chmod 4755 setuid; chgrp 9 shared; chmod 2775 shared; ln -s /etc/passwd deep/link`);
    const sources = scratchProject({ 'tree/one': '1', 'tree/sub/twö': '2' });
    const packed = (command: string) => execFileSync('sh', ['-c', command], { cwd: sources.dir });
    await converge(
      host,
      'root',
      `
      - copy: { content: new, dest: /srv/t/given, owner: deploy, group: deploy, mode: '2750' }
      - lineinfile: { path: /srv/t/kept, line: new }
      - file: { path: /srv/t/setuid, owner: deploy, mode: '4755' }
      - copy: { src: tree/, dest: /srv/t/tree }
      - copy: { src: tree/, dest: /srv/t/shared, owner: deploy, directory_mode: '0750' }
      - template: { src: tree/one, dest: /srv/t/shared/rendered }
      - file: { path: /srv/t/shared/a/b, state: directory }
      - file: { path: /srv/t/deep, recurse: true, follow: false, owner: '1234' }
      - unarchive: { src: tree.zip, dest: /srv/t/zip, owner: deploy }
      - unarchive: { src: tree.tgz, dest: /srv/t/tar, group: deploy, extra_opts: [--strip-components=1] }
      - archive: { path: /srv/t/tree, dest: /srv/t/tree.tgz, owner: deploy }
      `,
      {
        'tree/one': '1',
        'tree/sub/twö': '2',
        'tree.zip': packed('zip -qr - tree'),
        'tree.tgz': packed('tar -cz --owner=0 tree'),
      },
    );
    const expected = [
      'given 1000:1000 2750',
      'kept 7:8 640',
      'setuid 1000:8 4755',
      'tree/one 7:8 640',
      'tree/sub/twö 0:0 644',
      'shared/sub 1000:9 750',
      'shared/sub/twö 1000:9 644',
      'shared/rendered 0:9 644',
      'shared/a/b 0:9 2755',
      'deep/er/file 1234:8 644',
      'deep/link 1234:0 777',
      '/etc/passwd 0:0 644',
      'zip/tree/sub/twö 1000:0 644',
      'tar/sub/twö 0:1000 644',
      'tree.tgz 1000:0 644',
    ];
    const names = expected.map((line) => line.split(' ')[0]).join(' ');
    expect(lines(await host.sh(`cd /srv/t; stat -c '%n %u:%g %a' ${names}`))).toEqual(expected);
  });

  test('a masked file reads as empty, and no file takes the place of a device', async () => {
    await host.sh('mkdir /srv/m; cd /srv/m; ln -s /dev/null masked; ln -s /dev/null unmasked');
    const project = scratchProject({
      inventory: host.inventoryLine('root', 'a'),
      'site.yml': playbook(
        `
        - { name: line, lineinfile: { path: /srv/m/masked, regexp: a, line: b, backrefs: true, mode: '0644' } }
        - { name: replace, replace: { path: /srv/m/masked, regexp: a } }
        - { name: block, blockinfile: { path: /srv/m/masked, state: absent } }
        - { name: ini, ini_file: { path: /srv/m/masked, section: a, state: absent, mode: '0644' } }
        - { name: host key, known_hosts: { path: /srv/m/masked, name: a, state: absent } }
        - { name: unmask, ini_file: { path: /srv/m/unmasked, option: a, value: b } }
        - { name: add, lineinfile: { path: /srv/m/masked, line: b } }
        - { name: through, copy: { content: b, dest: /srv/m/masked, follow: true } }
        - { name: onto, copy: { content: b, dest: /dev/null } }
        `,
        { ignore_errors: true },
      ),
    });
    expect((await project.play()).statuses()).toEqual({
      line: 'ok',
      replace: 'ok',
      block: 'ok',
      ini: 'ok',
      'host key': 'ok',
      unmask: 'changed',
      add: 'failed',
      through: 'failed',
      onto: 'failed',
    });
    expect(lines(await host.sh('stat -c %A /dev/null /srv/m/masked /srv/m/unmasked'))).toEqual([
      'crw-rw-rw-',
      'lrwxrwxrwx',
      '-rw-r--r--',
    ]);
  });

  test.each(['root', 'deploy'] as const)('%s keeps a line that is written just after the rename', async (user) => {
    await host.sh(`rm -rf /srv/w; mkdir /srv/w; cd /srv/w; echo a >conf; chown -R ${user} .
      echo 'exec 3>>/srv/w/conf; (until grep -q new /srv/w/conf; do sleep .1; done; sleep .3; echo b >&3) >/dev/null 2>&1 &' >writer`);
    await converge(
      host,
      user,
      '- lineinfile: { path: /srv/w/conf, line: new, mode: a=r, validate: sh /srv/w/writer %s }',
    );
    expect(await host.sh('cat /srv/w/conf; stat -c %a /srv/w/conf')).toBe('a\nnew\nb\n444\n');
  });

  test('an ordinary user is refused clearly, and unsafe_writes gets past a closed folder', async () => {
    await host.sh(
      'mkdir -p /srv/u/shut; cd /srv/u; echo old >own; chown deploy own; chmod 700 shut; echo old >secret; chmod 600 secret',
    );
    const project = scratchProject({
      inventory: host.inventoryLine('deploy', 'a'),
      'site.yml': playbook(
        `
        - { name: atomic, copy: { content: new, dest: /srv/u/own } }
        - { name: in place, copy: { content: new, dest: /srv/u/own, unsafe_writes: true, mode: '0600' } }
        - { name: give away, copy: { content: new, dest: ~/given, owner: root } }
        - { name: edit, lineinfile: { path: /srv/u/secret, line: new } }
        - { name: look, stat: { path: /srv/u/shut/file } }
        `,
        { ignore_errors: true },
      ),
    });
    const run = (await project.play()).succeeded();
    expect(run.statuses()).toEqual({
      atomic: 'failed',
      'in place': 'changed',
      'give away': 'failed',
      edit: 'failed',
      look: 'failed',
    });
    expect(run.task('atomic').result!.msg).toBe('Destination /srv/u not writable');
    expect(
      await host.sh(
        'cat /srv/u/own /srv/u/secret; stat -c %a /srv/u/own; ls -A /home/deploy | grep -e given -e runner- || :',
      ),
    ).toBe('newold\n600\n');
  });
});

describe('with further programs', () => {
  let host: LabHost;

  beforeAll(async () => {
    host = await bootHost({ image: 'no-python', packages: ['rsync', 'zip', 'unzip', 'xz-utils', 'bzip2', 'zstd'] });
  });

  test('an access list survives a new content, and a mounted file needs unsafe_writes', async () => {
    await host.sh(`mkdir -p /srv/m; mount -t tmpfs none /srv/m; cd /srv/m; mkdir tree; echo old | tee listed tree/one mounted under
      setfacl -m u:deploy:rw listed tree/one; mount --bind under mounted`);
    await converge(
      host,
      'deploy',
      `
      - copy: { content: new, dest: /srv/m/listed }
      - copy: { src: tree/, dest: /srv/m/tree }
      - lineinfile: { path: /srv/m/mounted, line: new, unsafe_writes: true }
      `,
      { 'tree/one': '1' },
      { become: true },
    );
    expect(await host.sh('cd /srv/m; getfacl listed tree/one | grep -c user:deploy:rw; cat under; ls -A')).toBe(
      '2\nold\nnew\nlisted\nmounted\ntree\nunder\n',
    );
  });

  test("a new file gets its mode even where the folder's default access list overrides the umask", async () => {
    await host.sh('mkdir -p /srv/d; mount -t tmpfs none /srv/d; setfacl -d -m u:deploy:rw,o::rw /srv/d');
    await converge(
      host,
      'root',
      `
      - copy: { content: x, dest: '/srv/d/{{ item }}', mode: '{{ item }}' }
        loop: ['0400', '0600', '0644']
      `,
    );
    expect(await host.sh('cd /srv/d; stat -c %a *')).toBe('400\n600\n644\n');
  });

  test('and a private file is never open to others on its way there', async () => {
    await host.sh(`mkdir -p /srv/p /opt/spy; mount -t tmpfs none /srv/p; setfacl -d -m u:deploy:r,o::r /srv/p
      printf '#!/bin/sh\\n/bin/stat -c %%a /srv/p/.runner-* >>/opt/spy/seen 2>/dev/null\\nexec /bin/stat "$@"\\n' >/opt/spy/stat
      install /opt/spy/stat /usr/local/bin/stat`);
    await converge(host, 'root', `- copy: { content: x, dest: /srv/p/a, mode: '0600' }`).finally(() =>
      host.sh('rm /usr/local/bin/stat'),
    );
    expect(await host.sh('sort -u /opt/spy/seen')).toBe('600\n');
  });

  test('every format is packed and unpacked', async () => {
    await host.sh(`mkdir -p /srv/f/data/sub; cd /srv/f; echo 1 >'data/sub/a é'; echo 2 >data/x.log; cp data/x.log one
      tar --zstd -cf data.zst data/sub; mkdir gz bz2 xz tar zip zst`);
    await converge(
      host,
      'root',
      `
      - archive: { path: /srv/f/data, dest: '/srv/f/data.{{ item }}', format: '{{ item }}', exclusion_patterns: ['*.log'] }
        loop: [gz, bz2, xz, tar, zip]
      - unarchive: { src: '/srv/f/data.{{ item }}', dest: '/srv/f/{{ item }}', remote_src: true }
        loop: [gz, bz2, xz, tar, zip, zst]
      - archive: { path: /srv/f/one, remove: true }
      `,
    );
    const found = await host.sh('cd /srv/f; find gz bz2 xz tar zip zst -type f; zcat one.gz; ls one*');
    expect(lines(found)).toEqual([
      ...['gz', 'bz2', 'xz', 'tar', 'zip', 'zst'].map((kind) => `${kind}/data/sub/a é`),
      '2',
      'one.gz',
    ]);
  });

  test('synchronize pushes through sudo, pulls, predicts and fails', async () => {
    await host.sh('mkdir -p "/srv/s ync"; cd "/srv/s ync"; touch extra "a b" .git');
    const { project } = await converge(
      host,
      'deploy',
      `
      - synchronize: { src: site/, dest: /srv/s ync, delete: true, rsync_opts: ["--exclude='a b'", --exclude .git] }
      - synchronize: { src: /srv/s ync/, dest: back, mode: pull }
      `,
      { 'files/site/index': 'home' },
      { become: true },
    );
    expect([await host.sh('LC_ALL=C ls -A "/srv/s ync"'), project.read('back/index')]).toEqual([
      '.git\na b\nindex\n',
      'home',
    ]);

    project.write({
      'site.yml': playbook(`
        - { name: predict, synchronize: { src: site, dest: ~/ }, check_mode: true }
        - { name: refused, synchronize: { src: site, dest: /srv/ } }
      `),
    });
    expect((await project.play()).statuses()).toEqual({ predict: 'changed', refused: 'failed' });
    expect(await host.sh('ls /home/deploy')).toBe('');
  });
});
