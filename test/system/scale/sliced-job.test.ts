// No kubelet runs here: the API server validates the Job, and its command is run for each index as a pod would run it.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { KubeCluster } from '../support/kubernetes.ts';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

const MANIFEST = fs.readFileSync(new URL('../../../docs/sliced-job.yaml', import.meta.url), 'utf8');
const CREATE = ['create', '--namespace=default', '--validate=strict', '--output=json', '--filename=-'];

test('the Indexed Job is accepted, and its slices together make one whole run', async () => {
  const [cluster, host] = await Promise.all([KubeCluster.start(), bootHost()]);
  const misspelt = await cluster.kubectl(CREATE, MANIFEST.replace('parallelism', 'paralelism'));
  expect(misspelt.stderr).toContain('unknown field');
  const created = await cluster.kubectl(CREATE, MANIFEST);
  expect(created.stderr).toBe('');
  const { completions, completionMode, template } = JSON.parse(created.stdout).spec;
  const { command, args, env } = template.spec.containers[0];
  expect(completionMode).toBe('Indexed');

  const names = Array.from({ length: 12 }, (_, index) => `web${index}`);
  const project = scratchProject({
    'bin/runner': `#!/bin/sh\nexec ${RUNNER.join(' ')} "$@"\n`,
    inventory: names.map((name, index) => `${name} ansible_host=${host.alias(index)} ansible_user=root\n`).join(''),
    'site.yml': playbook('- shell: echo {{ inventory_hostname }} >> /var/tmp/visits'),
  });
  const labelAt = (path) => template.metadata.labels[/^metadata\.labels\['(.+)'\]$/.exec(path)![1]!];
  const podEnv = {
    ...Object.fromEntries(
      env.map(({ name, value, valueFrom }) => [name, value ?? labelAt(valueFrom.fieldRef.fieldPath)]),
    ),
    RUNNER_STATE_DIR: project.path('state'),
    PATH: `${project.path('bin')}:${process.env.PATH}`,
  };
  for (let index = 0; index < completions; index++) {
    // Kubernetes turns $$ into $ and expands $(NAME) in a command, and leaves all else alone.
    expect(args.join()).not.toMatch(/\$\$|\$\(\w+\)/);
    (await project.run([...command, ...args], { env: { ...podEnv, JOB_COMPLETION_INDEX: `${index}` } })).succeeded();
  }
  expect((await host.sh('cat /var/tmp/visits')).trim().split('\n').sort()).toEqual(names.toSorted());

  const slices = fs.readdirSync(project.path('state/runs')).map((id) => project.path(`state/runs/${id}`));
  const merged = (
    await project.runner(['report', '--rollout', JSON.parse(created.stdout).metadata.uid, ...slices])
  ).succeeded();
  (await project.play()).succeeded();
  expect(merged.stdout).toBe((await project.runner(['report'])).stdout);
});
