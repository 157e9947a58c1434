import { expect, test } from 'vitest';
import { mayBeMade } from '../../../../modules/packages/planned/scripts.ts';
import { ABSENT } from '../../../../src/host/files/planned/entry.ts';
import { PlannedFiles } from '../../../../src/host/files/planned/model.ts';

const PACKAGES = {
  web: mayBeMade({ names: ['web'], text: '', paths: ['/var/lib/web', '/var/log', '/var/log/web'] }),
  database: mayBeMade({ names: ['database'], text: 'mkdir -p /var/lib/database', paths: [] }),
};

test.for([
  ['web', 'database'],
  ['database', 'web'],
] as const)('after %s and %s, an unknown path is put down to the package whose folder it is in', (order) => {
  const files = new PlannedFiles();
  for (const name of order) files.doubtMatches(PACKAGES[name], name, false);
  const blamed = (path: string) => files.entryAt(path, ABSENT).unknown?.kind;
  expect(['database/15/log', 'web/log', 'other/log', 'other/data'].map((path) => blamed(`/var/lib/${path}`))).toEqual([
    'database',
    'web',
    'web',
    undefined,
  ]);
});
