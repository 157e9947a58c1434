import { sh, type Script } from 'playbook-runner';

/** For a command that gets the task's `PATH` as it is: finds `cat` and its kin, which Ansible has no need of. */
export function withBasicPath(script: Script): Script {
  return sh`PATH=\${PATH:+$PATH:}/usr/bin:/bin; ${script}`;
}
