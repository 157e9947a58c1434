import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure } from '../core/harness.ts';
import { project } from './project.ts';

const FILES = {
  'note.txt': 'play',
  'files/only.txt': '  only \n\n',
  'files/tree/b': '',
  'files/tree/a/c': '',
  'roles/r/files/note.txt': 'role',
  'roles/r/vars/Debian.yml': '',
  'templates/t.j2': '{{ port }} [[ port ]]',
  'parts.csv': '\ufeffnut,5\r\nbolt,"a ""b"",\r\nc"\r\n',
  'app.ini': '\ufeff[DEFAULT]\r\nhost=db\r\n[a]\r\nURL = %(host)s:5%% ;x\r\nflag\r\nmy key: v',
};
const INI = `file='app.ini', section='a', allow_no_value=true`;

test.for([
  [`q('file', 'note.txt', 'only.txt')`, "['role', '  only']"],
  [`lookup('file', 'only.txt', lstrip=true, rstrip=false)`, "'only \\n\\n'"],
  [`q('fileglob', '*.txt', 'tree/*')`, "['roles/r/files/note.txt', 'files/tree/b']"],
  [`q('first_found', {'files': [ghost, 'Debian.yml'], 'paths': ['../vars']})`, "['roles/r/vars/Debian.yml']"],
  [`q('first_found', 'none,note.txt')`, "['note.txt']"],
  [`q('first_found', 'only.txt', skip=true)`, '[]'],
  [`lookup('template', 't.j2', template_vars={'port': 1})`, "'1 [[ port ]]'"],
  [`lookup('template', 't.j2', variable_start_string='[[', variable_end_string=']]')`, "'{{ port }} 80'"],
  [`q('csvfile', 'nut', 'bolt', file='parts.csv', delimiter=',')`, `['5', 'a "b",\\r\\nc']`],
  [`q('ini', 'url', 'my key', 'host', 'flag', ${INI})`, "['db:5% ;x', 'v', 'db']"],
  [`q('ini', 'url', 'URL', ${INI}, case_sensitive=true, interpolation=false)`, "['', '%(host)s:5%% ;x']"],
  [`q('lines', 'cat note.txt; echo; echo; echo z')`, "['play', '', 'z']"],
  [`q('config', 'DEFAULT_FORKS', 'NONE', on_missing='skip')`, '[7]'],
  [`q('inventory_hostnames', ['web', '!db'])`, "['web,!db']"],
  [`q('varnames', '^po')`, "['port']"],
  [`q('vars', 'port', 'ghost', default=none)`, '[80, None]'],
  [`q('filetree', 'tree/') | items2dict('path', 'state')`, "{'a': 'directory', 'b': 'file', 'a/c': 'file'}"],
  [`lookup('password', '/dev/null seed=a', length=8)`, "'I:iwmXaK'"],
] as const)('%s', ([expression, shown]) => {
  expect(project(FILES, 'port: 80').show(expression)).toBe(shown);
});

test.for([
  [`q('file', 'none')`, 'could not find the file "none"'],
  [`q('first_found', ['x', 'y'])`, 'No file was found when using first_found: x, y'],
  [`q('pipe', 'echo why >&2; exit 3')`, 'returned 3: why'],
  [`q('csvfile', 'nut file=parts.csv delimiter=, col=5')`, 'has no column 5'],
  [`q('csvfile', 'nut colum=5')`, 'no option "colum"'],
  [`q('ini', 'url section=b', ${INI})`, 'has no section [b]'],
  [`q('sequence', 'start=5 end=1')`, 'runs away from its end'],
  [`q('config', 'NONE')`, 'there is no setting "NONE"'],
  [`q('password', 'note.txt/x')`, 'cannot store the password'],
] as const)('%s says why it fails', ([expression, reason]) => {
  expect(failure(() => project(FILES).show(expression)).message).toContain(reason);
});

test.for([
  [`q('first_found', 'only.txt')`, "['files/only.txt']", 'first-found-in-files'],
  [`q('file', 'note.txt', rstirp=false)`, "['role']", 'unknown-option'],
] as const)('%s works, with a warning', ([expression, shown, code]) => {
  const { show, warnings } = project(FILES);
  expect(show(expression)).toBe(shown);
  expect(warnings.map((warning) => warning.code)).toEqual([code]);
});

test('a password is made once, kept private, and masked', () => {
  const { templar, folder, secrets } = project();
  const password = templar.evaluate(`lookup('password', 'secrets/my db length=12 chars=digits')`) as string;
  expect(password).toMatch(/^\d{12}$/);
  expect(templar.evaluate(`lookup('password', 'secrets/my db')`)).toBe(password);
  expect([folder.read('secrets/my db'), folder.mode('secrets/my db'), folder.mode('secrets')]).toEqual([
    `${password}\n`,
    '0600',
    '0700',
  ]);
  expect(readdirSync(folder.path('secrets'))).toEqual(['my db']);
  expect([...secrets.texts]).toEqual([password]);
});

test('a hashed password keeps its salt, and the password that was there', () => {
  const { templar, folder } = project({ new: 'hunter2\n', old: 'hunter2 salt=pepper99\n' });
  expect(templar.evaluate(`lookup('password', 'old encrypt=md5_crypt')`)).toBe('$1$pepper99$yrvYdR8BozldRMJ8gCnup1');
  const hash = templar.evaluate(`lookup('password', 'new', encrypt='md5_crypt')`) as string;
  expect(folder.read('new')).toBe(`hunter2 salt=${hash.split('$')[2]}\n`);
  expect(templar.evaluate(`lookup('password', 'new')`)).toBe('hunter2');
});

test('/dev/null gives a new password every time', () => {
  expect(project().show(`q('password', '/dev/null', '/dev/null') | unique | length`)).toBe('2');
});

test('what unvault opens is masked', () => {
  const { show, secrets } = project();
  expect(show(`'top secret' | vault('pw') | unvault('pw')`)).toBe("'top secret'");
  expect([...secrets.texts]).toEqual(['top secret']);
});

test('a dict given to first_found replaces the paths that were given by name', () => {
  const { show } = project({ 'a.txt': '', 'other/a.txt': '' });
  expect(show("lookup('first_found', {'files': ['a.txt']}, paths=['other'])")).toBe("'a.txt'");
  expect(show("lookup('first_found', 'a.txt', paths=['other'])")).toBe("'other/a.txt'");
});
