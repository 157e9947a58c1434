import { expect, test } from 'vitest';
import { bootMachine } from '../../system/support/lab.ts';

test('a machine has the packages, memory and disk that it is asked for', async () => {
  const machine = await bootMachine({ packages: ['hello'], memory: 2048, disk: 8192 });
  expect(await machine.sh('hello; lsmem --summary; lsblk -dno size /dev/vda')).toMatch(/^Hello[^]* 2G\n[^]* 8G\n$/);
});
