import { runProgram, type Host, type Script } from 'playbook-runner';

/** A change's `apply` that adds nothing to the result. */
export function applying(script: Script, options?: Parameters<typeof runProgram>[2]): (host: Host) => Promise<void> {
  return async (host) => {
    await runProgram(host, script, options);
  };
}
