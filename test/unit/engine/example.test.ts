import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';

const playbooks = fileURLToPath(new URL('../../../playbooks', import.meta.url));

test('the example configures both groups, and a second run changes nothing', async () => {
  const project = scratchProject();
  const command = ['play', `${playbooks}/site.yml`, '-i', `${playbooks}/inventory`, '-e', `scratch=${project.dir}/out`];

  (await project.runner([...command, '--check', '--diff'])).succeeded();
  expect(project.exists('out')).toBe(false);

  const first = (await project.runner(command)).succeeded();
  expect(first.task('static_site : Reload the server', 'web2').status).toBe('changed');
  expect(project.read('out/web2/conf/site.conf')).toContain('listen 127.0.0.1:8082;');
  expect(project.read('out/lb1/backends.cfg')).toContain('server web1 127.0.0.1:8081 check\n');
  expect(JSON.parse(project.read('out/lb1/settings.json'))).toEqual({ algorithm: 'roundrobin', backends: 2 });

  const second = (await project.runner([...command, '--fail-on-change'])).succeeded();
  expect(Object.values(second.recap).map(({ changed }) => changed)).toEqual([0, 0, 0]);
});
