import { expect, test } from 'vitest';
import { compareWithCollection } from './compare.ts';

test('ini_file does what the module of community.general does', async () => {
  const setting = { path: '/etc/app.ini', section: 'main', option: 'port' };
  const { runner } = await compareWithCollection({
    steps: [
      {
        name: 'add',
        task: { 'community.general.ini_file': { ...setting, value: '80' } },
        fields: ['msg'],
        state: 'cat /etc/app.ini',
        converges: false,
      },
      { name: 'alter', task: { 'community.general.ini_file': { ...setting, value: '81' } }, fields: ['msg'] },
    ],
    state: 'cat /etc/app.ini',
    kept: 'stat -c %i /etc/app.ini',
  });
  expect(runner.add).toMatchObject({ status: 'changed', state: expect.stringContaining('port = 80\n') as string });
});
