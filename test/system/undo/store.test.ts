import { beforeAll, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

let host: LabHost;
beforeAll(async () => {
  host = await bootHost({ packages: ['acl'] });
});

function site(tasks: string, on = host, user: 'deploy' | 'root' = 'deploy') {
  return scratchProject({
    inventory: on.inventoryLine(user),
    'site.yml': playbook(tasks, { become: user === 'deploy' }),
  });
}

test('the changes of several users go back in order, and each one alone can read what it replaced', async () => {
  await host.sh(`mkdir -p /srv/w/tree && cd /srv/w && echo old-root >f && echo deep >tree/g && echo old-own >/home/deploy/own &&
    chown deploy:deploy /home/deploy/own && chown daemon:daemon f && setfacl -m u:nobody:r f tree/g && setfacl -dm u:nobody:rx tree`);
  const look = () =>
    host.sh('getfacl -R -p /srv/w /home/deploy/own | sort; cat /srv/w/f /srv/w/tree/g /home/deploy/own');
  const before = await look();
  const project = site(`
    - { copy: { content: new, dest: ~/own }, become: false }
    - file: { path: /srv/w/app, state: directory, owner: www-data }
    - { copy: { content: new, dest: /srv/w/app/conf }, become_user: www-data }
    - file: { path: /srv/w/app/conf, owner: root, mode: '0600' }
    - copy: { content: new, dest: /srv/w/f, owner: root, mode: '0600' }
    - file: { path: /srv/w/tree, state: absent }
  `);
  (await project.play(['--undoable'])).succeeded();
  const readable = (user: string) =>
    host.sh(
      `setpriv --reuid ${user} --clear-groups --regid nogroup grep -rhs ^old- /var/lib/runner-undo-* /var/tmp; true`,
    );
  expect([await readable('nobody'), await readable('deploy')]).toEqual(['', 'old-own\n']);

  (await project.runner(['undo'])).succeeded();
  expect(await look()).toBe(before);
  expect(await host.sh('ls -d /var/*/runner-undo-* 2>/dev/null; true')).toBe('');
});

test('a full disk fails the task before it changes anything, and does not stop an undo', async () => {
  await host.sh(
    'mkdir /small && mount -t tmpfs -o size=300k tmpfs /small && head -c 400k /dev/zero >/srv/big && echo old >/small/f',
  );
  const env = { RUNNER_UNDO_DIR: '/small' };
  const project = site(`- copy: { content: new, dest: '{{ item }}' }\n  loop: [/small/f, /srv/big]`);
  const run = await project.play(['--undoable'], { env });
  expect(run.status).toBe(2);
  expect(run.stdout).toMatch(/nothing was changed, since the way back could not be recorded: .*No space left/);
  expect(await host.sh('wc -c </srv/big; cat /small/f; cat /dev/zero >/small/filler 2>/dev/null; true')).toBe(
    '409600\nnew',
  );
  (await project.runner(['undo'], { env })).succeeded();
  expect(await host.sh('cat /small/f')).toBe('old\n');
});

test('old runs make way by size and by age, and a later format is refused', async () => {
  await host.sh('for f in a b; do head -c 1500k /dev/zero >/srv/$f; done; head -c 3M /dev/zero >/srv/c');
  const project = site(`- copy: { content: '{{ name }}', dest: '/srv/{{ name }}' }`);
  const play = (name: string) =>
    project.play(['--undoable', '-e', `name=${name}`], { env: { RUNNER_UNDO_MEGABYTES: '2' } });
  const runs = async () => (await host.sh('ls /var/lib/runner-undo-0')).trim().split('\n');
  (await play('a')).succeeded();
  const [first] = await runs();
  (await play('b')).succeeded();
  const [second, ...others] = await runs();
  expect([second === first, others]).toEqual([false, []]);

  await host.sh('touch -d "8 days ago" /var/lib/runner-undo-0/*');
  (await play('d')).succeeded();
  expect(await runs()).not.toContain(second);
  const pruned = await project.runner(['undo', second!.replace(/-\d+$/, '')]);
  expect([pruned.status, pruned.stdout]).toEqual([2, expect.stringContaining('it was pruned')]);

  await host.sh('echo 2 | tee /var/lib/runner-undo-0/*/format');
  expect((await project.runner(['undo'])).stdout).toContain('has format 2, which needs a later runner');
  expect((await play('c')).stdout).toContain('more than the 2 MB that undo_megabytes allows');
  expect(await host.sh('wc -c </srv/c; cat /srv/d')).toBe('3145728\nd');
});

test('BusyBox is enough, for the timer too', async () => {
  const small = await bootHost({ image: 'busybox' });
  await small.sh('mkdir -p /w/tree && echo old >/w/f && echo deep >/w/tree/g && ln -s f /w/l');
  const look = () => small.sh('cd /w && find . -exec stat -c "%N %a %u %g" {} + | sort; cat f tree/g');
  const before = await look();
  const project = site(
    `
    - file: { path: /w/new, state: directory, owner: deploy }
    - copy: { content: new, dest: /w/f, mode: '0600' }
    - file: { path: /w/l, src: tree, state: link }
    - file: { path: /w/tree, state: absent }
    - file: { path: /root/.ssh, state: absent }
    - meta: reset_connection
  `,
    small,
    'root',
  );
  const run = await project.play(['--rollback'], { env: { RUNNER_ROLLBACK_SECONDS: '4' } });
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('the host has undone the run by itself')]);
  expect(await look()).toBe(before);
});
