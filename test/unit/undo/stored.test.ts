// fixtures/v1 is what a release left on a host and on the controller. Later releases must undo it, so it is never made anew.
import { readdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { site } from './support.ts';

const SAMPLE = join(import.meta.dirname, 'fixtures/v1');
const RUN = '20261231-033013-8577d80f';

test('a run that was recorded in version 1 is undone', async () => {
  const { project, undo, state, stored } = site('- debug:', { 'work/f': 'new\n', 'work/made/': '' });
  const { uid, gid, username } = userInfo();
  const here: Record<string, unknown> = { TOP: dirname(project.dir), UID: uid, GID: gid, USER: username };
  const sample = (name: string) =>
    readFileSync(join(SAMPLE, name), 'utf8').replace(/@([A-Z]+)@/g, (_, key: string) => String(here[key]));
  project.write({ [`${project.home}/undo/runner-undo-${uid}/${RUN}-1/shared/`]: '' });
  project.write({ [`${project.home}/.local/state/runner/undo/${RUN}.ndjson`]: sample('record.ndjson') });
  for (const name of readdirSync(join(SAMPLE, 'store')))
    project.write({ [`${project.home}/undo/runner-undo-${uid}/${RUN}-1/${name}`]: sample(`store/${name}`) });

  const { status, stdout } = await undo();
  expect([status, stdout]).toEqual([2, expect.stringMatching(/restored .*work\/f\n {2}cannot undo "migrate"/)]);
  expect([Object.keys(state()), project.read('work/f'), stored()]).toEqual([['f'], 'old\n', []]);
});
