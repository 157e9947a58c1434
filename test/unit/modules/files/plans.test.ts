import { expect, test } from 'vitest';
import archive from '../../../../modules/files/archive.ts';
import assemble from '../../../../modules/files/assemble.ts';
import blockinfile from '../../../../modules/files/blockinfile.ts';
import copy from '../../../../modules/files/copy.ts';
import file from '../../../../modules/files/file.ts';
import iniFile from '../../../../modules/files/ini-file.ts';
import lineinfile from '../../../../modules/files/lineinfile.ts';
import replace from '../../../../modules/files/replace.ts';
import template from '../../../../modules/files/template.ts';
import { planOf, seen, summaryOf } from '../../../support/plans.ts';

const [ABSENT, OLD, FOLDER] = [seen('/f'), seen('/f', { text: 'a\n' }), seen('/f', { folder: true })];
const DEEP = seen('/d/f', { missing: ['/d'] });
const WRITE = 'file.write file:/f';
const MADE = [{ state: 'absent' }, { state: 'directory' }];
const CHMOD = [{ mode: '0644' }, { mode: '0600' }];
const placing = (before, text: string) => ({ before, content: Buffer.from(text) });

// prettier-ignore
test.each([
  ['a line is there', lineinfile, { line: 'a' }, OLD, []],
  ['a line is added', lineinfile, { line: 'b' }, OLD, [[WRITE, ['a\n', 'a\nb\n']]]],
  ['a line goes, and the mode changes', lineinfile, { line: 'a', state: 'absent', mode: '0600' }, OLD, [[WRITE, ['a\n', ''], CHMOD]]],
  ['only the mode changes', lineinfile, { line: 'a', mode: '0600' }, OLD, [['file.attributes file:/f', CHMOD]]],
  ['a line needs a folder', lineinfile, { line: 'a', create: true }, DEEP, [['file.write file:/d/f', ['', 'a\n'], MADE]]],
  ['a block', blockinfile, { block: 'b', marker: '#{mark}' }, OLD, [[WRITE, ['a\n', 'a\n#BEGIN\nb\n#END\n']]]],
  ['a replacement', replace, { regexp: 'a', replace: 'b' }, OLD, [[WRITE, ['a\n', 'b\n']]]],
  ['no match', replace, { regexp: 'z' }, OLD, []],
  ['an option', iniFile, { section: 's', option: 'k', value: '2' }, seen('/f', { text: '[s]\nk = 1\n' }), [[WRITE, ['[s]\nk = 1\n', '[s]\nk = 2\n']]]],
  ['a copy is there', copy, { dest: '/f' }, placing(OLD, 'a\n'), []],
  ['a new copy has an owner', copy, { dest: '/f', owner: 'app' }, placing(ABSENT, 'b'), [[WRITE, ['', 'b'], [{}, { owner: 1000 }]]]],
  ['a copy is not forced', copy, { dest: '/f', force: false }, placing(OLD, 'b'), []],
  ['a label without SELinux', template, { dest: '/f', setype: 'etc_t' }, placing(ABSENT, 'b'), [[WRITE, ['', 'b']]]],
  ['a label with SELinux', template, { dest: '/f', setype: 'etc_t' }, placing(seen('/f', { selinux: true }), 'b'), [[WRITE, ['', 'b'], [{}, { secontext: ['', '', 'etc_t', ''] }]]]],
  ['a tree', copy, {}, { entries: [{ before: seen('/d'), folder: true }, placing(DEEP, 'b')] }, [['file.tree file:/d', MADE], ['file.tree file:/d/f', ['', 'b']]]],
  ['fragments', assemble, { dest: '/f' }, placing(OLD, 'b'), [[WRITE, ['a\n', 'b']]]],
  ['an archive takes its source away', archive, {}, { ...placing(ABSENT, '\0'), removals: [seen('/d', { folder: true })] }, [[WRITE, 'diff skipped: source file appears to be binary'], ['file.remove file:/d', [{ state: 'directory' }, { state: 'absent' }]]]],
  ['a folder is there', file, {}, { state: 'directory', file: FOLDER, wanted: {} }, []],
  ['two folders', file, {}, { state: 'directory', file: DEEP, wanted: {} }, [['file.folder file:/d/f', MADE, MADE]]],
  ['a folder without SELinux', file, {}, { state: 'directory', file: ABSENT, wanted: { setype: 'etc_t' } }, [['file.folder file:/f', MADE]]],
  ['nothing to remove', file, {}, { state: 'absent', file: ABSENT }, []],
  ['a link moves', file, {}, { state: 'link', file: seen('/f', { target: 'a' }), wanted: {}, source: { target: 'b', reached: OLD } }, [['file.link file:/f', [{ src: 'a' }, { src: 'b' }]]]],
  ['a touch creates', file, {}, { state: 'touch', file: ABSENT, wanted: {} }, [[WRITE, [{ state: 'absent' }, { state: 'touch' }]]]],
])('%s', (_, module, args, state, operations) => {
  expect(summaryOf(planOf(module, args, state))).toEqual(operations);
});

test('a missing folder is a problem that only applying raises', () => {
  const plan = planOf(copy, { dest: '/d/f' }, placing(DEEP, 'b'));
  expect([plan.changes.length, plan.problem?.message]).toEqual([1, 'Destination directory /d does not exist']);
});
