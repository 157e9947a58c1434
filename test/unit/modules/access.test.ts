import { describe, expect, test } from 'vitest';
import acl from '../../../modules/access/acl/acl.ts';
import { parseListing } from '../../../modules/access/acl/entries.ts';
import capabilities from '../../../modules/access/capabilities.ts';
import pamLimits from '../../../modules/access/pam-limits.ts';
import seboolean from '../../../modules/access/selinux/seboolean.ts';
import sefcontext from '../../../modules/access/selinux/sefcontext.ts';
import selinux from '../../../modules/access/selinux/selinux.ts';
import { parseRules } from '../../../modules/access/ufw/rules.ts';
import ufw from '../../../modules/access/ufw/ufw.ts';
import { planOf, seen, summaryOf } from '../../support/plans.ts';

/** The two sides of each change's first difference. */
const sidesOf = (...given: Parameters<typeof planOf>) => summaryOf(planOf(...given)).map(([, sides]) => sides);

test('a recursive ACL changes each file that lacks it, though another has it', () => {
  const listing = `# file: /t\nuser::rwx\nuser:ann:r-x\ngroup::r-x\nmask::r-x\nother::---\n
# file: /t/a\\012b\nuser::rw-\ngroup::---\nother::---\n\n`;
  const files = parseListing(listing).map((file, index) => ({ ...file, isFolder: index === 0 }));
  const request = { type: 'user', entity: '1000', permissions: 'rX', isDefault: false };
  const plan = planOf(acl, { state: 'present', recursive: true }, { request, name: 'ann', path: '/t', files });
  expect(plan.changes).toMatchObject([
    { subject: 'ACL of /t/a\nb', after: 'user::rw-\nuser:ann:r--\ngroup::---\nmask::r--\nother::---\n' },
  ]);
});

test('permissions without a state get a warning, since the default only reads', () => {
  const warnings: string[] = [];
  const task = { warn: (text: string) => warnings.push(text) };
  for (const args of [{}, { permissions: 'r' }]) expect(planOf(acl, args, { files: [] }, task).changes).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining('Without state: present')]);
});

test.for<[string, string, string | undefined]>([
  ['cap_kill+pe', 'present', undefined],
  ['cap_kill-e', 'present', ''],
  ['cap_chown,CAP_KILL+p', 'present', 'cap_kill=p cap_chown=p\n'],
  ['cap_chown', 'absent', undefined],
  ['cap_kill+i', 'absent', ''],
])('the capability %s, %s, on a program with cap_kill=ep', ([capability, state, after]) => {
  const present = new Map([['cap_kill', 'ep']]);
  expect(planOf(capabilities, { capability, state }, { path: '/p', present }).changes[0]?.after).toBe(after);
});

describe('pam_limits', () => {
  const text = '# ann soft nofile 1\nbob hard core many # theirs\nann  soft nofile 100 # ours\nann - nice -1';
  const plan = (args: object) =>
    sidesOf(pamLimits, { domain: 'ann', limit_type: 'soft', limit_item: 'nofile', ...args }, seen('/l', { text }));

  test.for<[object, string | undefined]>([
    [{ value: '100', comment: 'other' }, undefined],
    [{ value: '200' }, text.replace('ann  soft nofile 100 ', 'ann\tsoft\tnofile\t200\t')],
    [{ value: 'unlimited', use_min: true }, undefined],
    [{ value: '50', use_max: true }, undefined],
    [{ value: '1', limit_type: 'hard' }, `${text}\nann\thard\tnofile\t1\n`],
    [
      { value: '5', limit_type: '-', limit_item: 'nice', use_max: true },
      text.replace('ann - nice -1', 'ann\t-\tnice\t5'),
    ],
  ])('%j', ([args, after]) => expect(plan(args)).toEqual(after ? [[text, after]] : []));

  test.for([{ domain: 'a b' }, { value: '1\n* - core 1' }, { comment: 'a\nb' }])('%j is refused', (args) =>
    expect(() => plan({ value: '1', ...args })).toThrow(/must be one word|is invalid|line break/),
  );
});

describe('ufw', () => {
  const rules = (...tuples: string[]) => parseRules(tuples.map((tuple) => `### tuple ### ${tuple}\n`).join(''));
  const ssh = 'tcp 22 0.0.0.0/0 any 0.0.0.0/0 in';
  const web = 'tcp 80 0.0.0.0/0 any 0.0.0.0/0 in';
  const profile = ['tcp 1', 'udp 2'].map((port) => `allow ${port} 0.0.0.0/0 any 0.0.0.0/0 My%20App - in`);
  const firewall = {
    isActive: true,
    startsAtBoot: true,
    logging: 'high',
    policies: { incoming: 'deny', outgoing: 'deny' },
    runningPolicies: { incoming: 'deny', outgoing: 'allow' },
    rules: rules(...profile, `allow ${ssh} comment=6869`, 'allow tcp 22 ::/0 any ::/0 in'),
    files: [],
  };

  test.for<[object, string[], string[]]>([
    [{ state: 'enabled', default: 'deny', logging: 'on' }, [], []],
    [{ default: 'deny', direction: 'outgoing' }, [], ['ufw default deny outgoing']],
    [{ rule: 'allow' }, [`allow ${ssh} comment=6869`], []],
    [{ rule: 'deny' }, [`deny ${ssh}`], ['ufw deny from any to any']],
    [{ rule: 'deny', insert: 1 }, [`deny ${ssh}`], []],
    [
      { rule: 'deny', insert: 0, insert_relative_to: 'last-ipv4' },
      [`deny ${web}`],
      ['ufw insert 2 deny from any to any'],
    ],
    [{ rule: 'deny', insert: 1, insert_relative_to: 'last-ipv6' }, [`deny ${web}`], ['ufw deny from any to any']],
    [{ rule: 'allow', delete: true }, [`allow ${ssh}`], ['ufw delete allow from any to any']],
    [{ rule: 'allow', delete: true }, [`allow ${ssh} comment=6f`], []],
    [{ rule: 'deny', delete: true }, [`deny ${ssh}`], []],
    [
      { state: 'reset', rule: 'allow' },
      [`allow ${ssh} comment=6869`],
      ['ufw --force reset', 'ufw allow from any to any'],
    ],
  ])('%j with %j', ([args, wanted, commands]) => {
    expect(planOf(ufw, args, { firewall, wanted: rules(...wanted) }).result).toMatchObject({ commands });
  });
});

test.for<[string, string, string[], boolean]>([
  ['enforcing', 'enforcing', [], false],
  ['permissive', 'enforcing', ['setting'], false],
  ['enforcing', 'disabled', ['file.write', 'setting'], true],
  ['permissive', 'disabled', ['file.write'], true],
  ['disabled', 'enforcing', [], true],
])('SELinux that is %s and should be %s', ([mode, state, kinds, reboot_required]) => {
  const file = seen('/c', { text: 'SELINUX=enforcing\nSELINUXTYPE=targeted\n' });
  const { changes, result } = planOf(selinux, { state, policy: 'targeted' }, { mode, file });
  expect({ changes, result }).toMatchObject({ changes: kinds.map((kind) => ({ kind })), result: { reboot_required } });
});

test.for<[boolean, boolean, object | undefined]>([
  [true, true, undefined],
  [true, false, { running: true, persistent: true }],
  [false, true, { running: true }],
])('a boolean that should stay on is %s now and %s at boot', ([running, stored, after]) => {
  const plan = planOf(seboolean, { state: true, persistent: true }, { name: 'b', policy: 'p', running, stored });
  expect(plan.changes[0]?.after).toEqual(after);
});

test.for<[object, string, string, string[] | undefined]>([
  [{ setype: 'a_t' }, '', '', ['', '/t system_u:object_r:a_t:s0\n']],
  [{ setype: 'a_t' }, 'u:object_r:a_t:s0:c1', 'u:object_r:b_t:s0', undefined],
  [{ setype: 'a_t', ftype: 'd' }, '', 'u:object_r:b_t', ['/t -d u:object_r:b_t\n', '/t -d u:object_r:a_t\n']],
  [{ setype: '<<none>>' }, '<<none>>', '', undefined],
  [{ state: 'absent' }, 'u:r:a_t:s0', 'u:r:b_t:s0', ['/t u:r:a_t:s0\n', '/t u:r:b_t:s0\n']],
  [{ state: 'absent' }, '', '', undefined],
])('sefcontext %j over "%s" and "%s"', ([args, local, builtIn, sides]) => {
  const found = { file: '/f', context: { local, builtIn }, equal: { local: '', builtIn: '' } };
  expect(sidesOf(sefcontext, { target: '/t', ...args }, found)[0]).toEqual(sides);
});
