import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const look = (host: LabHost, folder: string) =>
  host.sh(`cd ${folder} && { find . -exec stat -c '%N %f %u %g' {} +; find . -type f -exec sha1sum {} +; } | sort`);

const SOURCES = String.raw`mkdir -p files/site/in/deep files/site/was-file; cd files/site; ln -s index 'a -> link'
  for name in index in/deep/f was-file/f was-folder ' é\ 	'; do echo newer >"$name"; done; chmod 555 in/deep
  zip -qry ../site.zip .; tar -cf ../site.tar .`;
const OLD = `mkdir -p was-folder/sub extra/sub; chmod 2750 extra; ln -s index extra/l
  for name in index was-file was-folder/sub/f extra/sub/f; do echo old >$name; done`;

async function site(inventory: string, tasks: string) {
  const project = scratchProject({ inventory, 'site.yml': playbook(tasks) });
  (await project.run(['sh', '-ec', SOURCES])).succeeded();
  return project;
}

test('what rsync and unzip did goes back, for root and for another user', async () => {
  const host = await bootHost({ packages: ['rsync', 'unzip', 'acl'] });
  await host.sh(`mkdir -p /srv/w/site && cd /srv/w/site && ${OLD} && chown -R daemon: extra && echo old >../one
    setfacl -m u:nobody:rwx,d:u:nobody:rx extra`);
  const acls = await host.sh('getfacl -p /srv/w/site/extra');
  const before = [await look(host, '/srv/w'), await host.sh('ls /home/deploy')];
  const project = await site(
    host.inventoryLine('deploy'),
    `
    - { synchronize: { src: site/, dest: /srv/w/site, delete: true, rsync_opts: [--force] }, become: true }
    - { synchronize: { src: site/index, dest: /srv/w/one }, become: true }
    - synchronize: { src: site, dest: ~/new }
    - { unarchive: { src: site.zip, dest: /srv/w, owner: daemon }, become: true }
    `,
  );
  await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'site.plan']);
  (await project.runner(['apply', 'site.plan'])).succeeded();
  expect(await host.sh('cat /srv/w/site/was-folder /srv/w/one /home/deploy/new/site/index /srv/w/index')).toBe(
    'newer\n'.repeat(4),
  );
  expect((await project.play(['--undoable'])).succeeded().recap).toMatchObject({ [host.name]: { changed: 0 } });
  (await project.runner(['undo', '--check'])).succeeded();
  (await project.runner(['undo'])).succeeded();
  expect([await look(host, '/srv/w'), await host.sh('ls /home/deploy')]).toEqual(before);
  expect(await host.sh('getfacl -p /srv/w/site/extra')).toBe(acls);

  await host.sh('mv /usr/bin/getfacl /usr/bin/getfacl.away');
  expect((await project.play(['--undoable'])).stdout).toContain('needs getfacl');
  expect(await look(host, '/srv/w')).toBe(before[0]);
  await host.sh('mv /usr/bin/getfacl.away /usr/bin/getfacl');

  project.write({
    'site.yml': playbook(`
      - { synchronize: { src: site/, dest: /srv/w/site, delete: true, rsync_opts: [--force, --xattrs] }, become: true }
      - synchronize: { src: /srv/w/one, dest: pulled, mode: pull }
      - reboot:
        become: true
    `),
  });
  (await project.play(['--undoable'])).succeeded();
  await host.sh('cd /srv/w/site; echo mine >index; mkdir extra; echo mine >extra/g');
  const { left, irreversible } = JSON.parse((await project.runner(['undo', '--output', 'json'])).stdout).hosts[
    host.name
  ];
  expect(left.map((line: string) => line.split(':')[0].replace('/srv/w/site/', ''))).toEqual([
    'index',
    'extra/sub/f',
    'extra/sub',
    'extra/l',
    'extra',
  ]);
  expect(irreversible.join('\n')).toMatch(/the option --xattrs: .*\n.*pulled: it is not on the host.*\n.*the reboot: /);
  expect(await host.sh('cd /srv/w/site; cat index extra/* was-file')).toBe('mine\nmine\nold\n');
});

test('BusyBox is enough for an archive', async () => {
  const host = await bootHost({ image: 'busybox' });
  await host.sh(
    'mkdir -p /w/in && cd /w && echo old >index && ln index twin && ln -s twin "a -> link" && chmod 2750 in',
  );
  const before = await look(host, '/w');
  const project = await site(
    host.inventoryLine('root'),
    `
    - unarchive: { src: site.tar, dest: /w, owner: deploy }
    - file: { path: /w/in, state: absent }
    `,
  );
  (await project.play(['--undoable'])).succeeded();
  (await project.runner(['undo', '--check'])).succeeded();
  (await project.runner(['undo'])).succeeded();
  expect(await look(host, '/w')).toBe(before);
});
