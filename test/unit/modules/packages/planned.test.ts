import { expect, test } from 'vitest';
import { assumed } from '../../../../modules/packages/manager/command.ts';
import { parseSurvey } from '../../../../modules/packages/manager/survey.ts';
import { parseListing } from '../../../../modules/packages/planned/debs.ts';
import { mayBeMade, mentionsIn } from '../../../../modules/packages/planned/scripts.ts';
import { plannedSimulation } from '../../../../modules/packages/planned/simulation.ts';
import { Forecast, PlannedMachine } from '../../../../src/host/forecast.ts';

test.each([
  ['ln -s /etc/a/available/x /etc/a/enabled/x', ['write /etc/a/enabled/x']],
  ['if [ -e /etc/a.conf ] && grep -q x /etc/a.conf; then echo "see /etc/a.conf" >&2; fi', []],
  ['# rm /etc/a.conf\n. /usr/share/debconf/confmodule', []],
  ['echo x >> "$DPKG_ROOT/etc/a.conf" 2>/dev/null', ['write /etc/a.conf']],
  ['DIR="/etc/app"\nFILE=${DIR}/a.conf\nsed -i s/a/b/ "$FILE"', ['write /etc/app/a.conf']],
  ['for x in a b; do chown app /var/log/app/$x; done', ['adjust /var/log/app/a', 'adjust /var/log/app/b']],
  ['chown -R app \\\n  /var/run/app', ['adjust all /run/app']],
  ['mkdir -p /srv/app', ['make /srv/app']],
  ['ucf /usr/share/app/a.ini /etc/app/$1/a.ini', ['write /etc/app/*/a.ini']],
  ['A=$A$A; rm -f /etc/$A', []],
  ['add-shell /bin/zsh', ['write /bin/zsh', 'write /etc/shells']],
])('the paths that %j bears on', (script, expected) => {
  const found = mentionsIn(script).map(
    ({ effect, isRecursive, path }) => `${effect}${isRecursive ? ' all' : ''} ${path}`,
  );
  expect(found).toEqual(expected);
});

test.each([
  ['/etc/shopd/enabled/basic.conf', true],
  ['/etc/shopd/enabled/20-basic.conf', true],
  ['/etc/shopd/main.ini', true],
  ['/etc/shopd/secret.key', true],
  ['/etc/shopd/*', true],
  ['/var/lib/shopd/anything', true],
  ['/run/shopd.pid', true],
  ['/etc/systemd/system/multi-user.target.wants/shopd.service', true],
  ['/etc/shopd/enabled/ours.conf', false],
  ['/etc/other/basic.conf', false],
  ['/etc/apt/sources.list.d/*', false],
  ['/var/lib/other', false],
  ['/home/ada/main.ini', false],
])('whether installing may make %s', (path, expected) => {
  const paths = ['/etc/shopd/available/basic.conf', '/usr/share/shopd/main.ini-production'];
  expect(mayBeMade({ names: ['shopd-common'], text: 'keygen "$folder/secret.key"', paths })(path)).toBe(expected);
});

test("a package's listing gives each file's kind, mode, owner and target", () => {
  const listing = [
    'drwxrwsr-t root/mail         0 2024-01-02 03:04 ./var/a b/',
    '-rwsr-x--- app/root       1234 2024-01-02 03:04 ./usr/bin/app',
    'hrw-r--r-- root/root         0 2024-01-02 03:04 ./usr/two link to ./usr/one',
    'lrwxrwxrwx root/root         0 2024-01-02 03:04 ./usr/link -> ../etc/x',
  ];
  expect(parseListing(listing.join('\n'), 'a.deb')).toMatchObject([
    { path: '/var/a b', kind: 'directory', mode: 0o3775, group: 'mail' },
    { path: '/usr/bin/app', kind: 'file', mode: 0o4750, owner: 'app' },
    { path: '/usr/two', kind: 'file', mode: 0o644 },
    { path: '/usr/link', kind: 'link', target: '../etc/x' },
  ]);
});

const comes = (name: string) => ({ name, arch: 'noarch', before: null, after: '1-1' });
const goes = (name: string) => ({ name, arch: 'noarch', before: '1-1', after: null });

test.each([
  ['install app', [comes('app'), comes('added')], ['app']],
  ['install any-app', [comes('app')], ['app']],
  ['remove dropped', [goes('dropped')], []],
  ['install app dropped', [comes('app')], ['app', 'dropped']],
  ['remove added', [], ['added']],
])("dnf's answer to %s is corrected for a planned install and removal", (line, answer, expected) => {
  const machine = new PlannedMachine();
  const forecast = new Forecast(() => machine, 'earlier');
  for (const name of ['added', 'dropped']) forecast.mark(`package:${name}`, true);
  const command = { program: 'dnf', words: line.split(' '), lockTimeout: 0 } as const;
  const survey = parseSurvey('package\tadded\tnoarch\t1-1\tinstalled\n');
  const { deltas } = plannedSimulation(assumed(answer), command, survey, forecast);
  expect(deltas.map(({ name }) => name)).toEqual(expected);
});
