import { sh, type Script } from 'playbook-runner';

/** Finds `cat` and its kin, which Ansible has no need of, whatever a task's `environment` does to `PATH`. */
export function withBasicPath(script: Script): Script {
  return sh`PATH=\${PATH:+$PATH:}/usr/bin:/bin; ${script}`;
}
