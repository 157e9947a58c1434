import { expect, test } from 'vitest';
import synchronize from '../../../../modules/files/synchronize.ts';
import unarchive from '../../../../modules/files/unarchive.ts';
import getUrl from '../../../../modules/network/get-url/get-url.ts';
import git from '../../../../modules/network/git/git.ts';
import type { Plan, Stage } from '../../../../src/sdk/index.ts';
import { planOf, seen, summaryOf } from '../../../support/plans.ts';

const after = (stage: Plan['next'] | Plan['preview'], state: unknown) => (stage as Stage).plan(state);

const TARGET = { kind: 'branch', name: 'main', commit: 'bbb' };
const CLONE = { commit: 'aaa', url: 'file:///origin/', gitFolder: '/app/.git', isModified: false, mustMove: false };

function planGit(args: object, found: object | undefined, target: object | null = TARGET) {
  const defaults = { repo: 'file:///origin', url: 'file:///origin', dest: '/app', remote: 'origin', update: true };
  return planOf(git, args, { repository: { ...defaults, ...args }, found, target });
}

// prettier-ignore
test.each([
  ['no clone', {}, undefined, [['git.clone git:/app']], undefined],
  ['no clone is wanted', { clone: false }, undefined, [], true],
  ['a clone', {}, CLONE, [['git.fetch git:/app']], false],
  ['no update', { update: false }, CLONE, [], undefined],
  ['edits are discarded', { force: true }, { ...CLONE, isModified: true }, [['git.fetch git:/app']], true],
  ['another URL', {}, { ...CLONE, url: 'https://ann:secret@old/a' }, [['git.fetch git:/app', ['https://old/a\n', 'file:///origin\n']]], true],
  ['another folder', { update: false, separate_git_dir: '/repo' }, { ...CLONE, mustMove: true }, [['git.move git:/app', ['/app/.git\n', '/repo\n']]], undefined],
])('git: %s', (_, args, found, operations, changed) => {
  const plan = planGit(args, found);
  expect([summaryOf(plan), plan.result?.changed]).toEqual([operations, changed]);
});

test('git refuses to discard edits, and previews a checkout with its code', () => {
  expect(() => planGit({}, { ...CLONE, isModified: true }, null)).toThrow('Local modifications exist');
  expect(summaryOf(after(planGit({}, CLONE).preview, '+new'))).toEqual([['git.checkout git:/app', '+new']]);
  expect(planGit({}, { ...CLONE, commit: 'bbb' }).preview).toEqual({});
});

const destination = (file) => ({ file, replaced: file });
const [OLD, ABSENT] = [destination(seen('/f', { text: 'a' })), destination(seen('/f'))];
const planGetUrl = (args: object, state: object) =>
  planOf(getUrl, { url: 'http://127.0.0.1/f', dest: '/f', ...args }, state);

// prettier-ignore
test.each([
  ['the checksum matches', {}, { dest: OLD }, []],
  ['only the mode differs', { mode: '0600' }, { dest: OLD }, [['file.attributes file:/f', [{ mode: '0644' }, { mode: '0600' }]]]],
  ['it is absent', {}, { dest: ABSENT, folder: '/t' }, [['download file:/f']]],
])('get_url: %s', (_, args, state, operations) => {
  expect(summaryOf(planGetUrl(args, state))).toEqual(operations);
});

test('get_url installs only what differs and has the checksum', () => {
  const { next } = planGetUrl({}, { dest: OLD, folder: '/t', checksum: { algorithm: 'md5', digits: '11' } });
  const install = (text: string, digest: string) =>
    after(next, { response: { status: 200 }, dest: OLD, body: { file: seen('/t/body', { text }), digest } });
  expect(summaryOf(install('b', '11'))).toEqual([['file.write file:/f', ['a', 'b']]]);
  expect(summaryOf(install('a', '11'))).toEqual([]);
  expect(() => install('b', '22')).toThrow('did not match');
});

test('unarchive unpacks only if a member is outdated', () => {
  const plan = (creates?: object) =>
    planOf(unarchive, { src: 'a.tar', dest: '/d' }, [seen('/d', { folder: true }), creates]);
  expect(plan(seen('/d/f', { text: '' }))).toMatchObject({ changes: [], result: { skipped: true } });
  const { next } = after(plan().next, { handler: 'TarArchive' });
  const unpacking = (outdated: string[]) => summaryOf(after(next, { dest: '/d', paths: ['a', 'b'], outdated }));
  expect([unpacking([]), unpacking(['b'])]).toEqual([[], [['unpack file:/d', 'unpack b\n']]]);
});

test.each([
  ['nothing', [], '', false],
  ['a file', [], '<<CHANGED>>>f+++++++++ a\n', true],
  ['a file that is only linked', ['/old'], '<<CHANGED>>.f          a\n', false],
])('synchronize: rsync reports %s', (_, link_dest, stdout, changed) => {
  const plan = planOf(synchronize, { dest: '/d', link_dest }, { transfer: { destination: 'host:/d' } });
  expect(summaryOf(plan)).toEqual([['rsync rsync:host:/d']]);
  for (const stage of [plan.next, plan.preview]) expect(after(stage, { rc: 0, stdout }).result?.changed).toBe(changed);
});
