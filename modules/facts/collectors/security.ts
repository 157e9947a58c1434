import { sh } from 'playbook-runner';
import type { Collector, Facts } from '../collector.ts';
import { assignmentsOf, integerOf, wordsOf } from '../text.ts';

const APPARMOR = '/sys/kernel/security/apparmor';
const FIPS = '/proc/sys/crypto/fips_enabled';
const SELINUX = {
  enforce: '/sys/fs/selinux/enforce',
  policy: '/sys/fs/selinux/policyvers',
  config: '/etc/selinux/config',
};

export const apparmor: Collector = {
  probe: () => ({ paths: [APPARMOR] }),
  facts: (probed) => ({ apparmor: { status: probed.exists(APPARMOR) ? 'enabled' : 'disabled' } }),
};

export const fips: Collector = {
  probe: () => ({ files: [FIPS] }),
  facts: (probed) => ({ fips: probed.file(FIPS) === '1' }),
};

export const selinux: Collector = {
  probe: () => ({ files: Object.values(SELINUX) }),
  facts(probed) {
    const enforcing = probed.file(SELINUX.enforce);
    const config = assignmentsOf(probed.file(SELINUX.config));
    const enabled = {
      status: 'enabled',
      policyvers: integerOf(probed.file(SELINUX.policy)) ?? 'unknown',
      config_mode: config.SELINUX ?? 'unknown',
      mode: enforcing === '1' ? 'enforcing' : 'permissive',
      type: config.SELINUXTYPE ?? 'unknown',
    };
    const isEnabled = enforcing !== undefined && probed.exists(SELINUX.config);
    // Roles test the second fact before they trust the first.
    return { selinux: isEnabled ? enabled : { status: 'disabled' }, selinux_python_present: true };
  },
};

export const capabilities: Collector = {
  probe: () => ({ scripts: { capabilities: sh`has capsh && capsh --print` } }),
  facts(probed) {
    const current = /^Current: *(.*)$/m.exec(probed.output('capabilities'))?.[1];
    if (current === undefined) return { system_capabilities: 'N/A', system_capabilities_enforced: 'N/A' };
    if (current === '=ep') return { system_capabilities: [], system_capabilities_enforced: 'False' };
    const listed = (current.split('=')[1] ?? '').split(',').map((name) => name.trim());
    return { system_capabilities: listed, system_capabilities_enforced: 'True' };
  },
};

const KEY_KINDS = ['dsa', 'rsa', 'ecdsa', 'ed25519'];
export const HOST_KEYS = KEY_KINDS.map((kind) => `ssh_host_key_${kind}_public`);
const keyFiles = (kind: string): string[] =>
  ['/etc/ssh', '/etc/openssh', '/etc'].map((folder) => `${folder}/ssh_host_${kind}_key.pub`);

export const hostKeys: Collector = {
  probe: () => ({ files: KEY_KINDS.flatMap(keyFiles) }),
  facts(probed) {
    const facts: Facts = {};
    for (const kind of KEY_KINDS) {
      const [type, key] = keyFiles(kind).flatMap((file) => wordsOf(probed.file(file)));
      facts[`ssh_host_key_${kind}_public`] = key;
      facts[`ssh_host_key_${kind}_public_keytype`] = type;
    }
    return facts;
  },
};
