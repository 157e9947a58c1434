import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { splitWords } from '../../text/words.ts';
import { parseBoolean } from '../../values/boolean.ts';
import type { ConnectionVariables } from '../variables.ts';
import { execEndpoint, execLink, flag, positional, type ExecTarget } from './exec.ts';
import type { Endpoint, Link, TransportContext } from './transport.ts';

export function kubectlEndpoint(variables: ConnectionVariables, { secrets }: TransportContext): Endpoint {
  /** The variables `ansible_kubectl_*` of these names, and then `K8S_AUTH_*`. */
  const read = (...names: string[]): string | undefined =>
    variables.text(...names.map((name) => `kubectl_${name}`)) ??
    names.map((name) => process.env[`K8S_AUTH_${name.toUpperCase()}`]).find(Boolean);
  const address = read('pod') ?? variables.text('host') ?? variables.target.name;
  const kubeconfig = read('config', 'kubeconfig');
  const credentials = {
    token: read('api_key', 'token'),
    username: read('user', 'username'),
    password: read('password'),
  };
  for (const secret of [credentials.token, credentials.password]) if (secret) secrets.add(secret);
  const before = [
    'kubectl',
    ...flag('--context', read('context')),
    ...flag('--namespace', read('namespace')),
    ...flag('--server', read('server', 'host')),
    ...flag('--client-certificate', read('client_cert', 'cert_file')),
    ...flag('--client-key', read('client_key', 'key_file')),
    ...flag('--certificate-authority', read('ca_cert', 'ssl_ca_cert')),
    ...(parseBoolean(read('validate_certs', 'verify_ssl') ?? true) === false ? ['--insecure-skip-tls-verify'] : []),
    ...splitWords(read('extra_args') ?? ''),
  ];
  const env = variables.environment('kubectl_local_env_vars');
  const after = ['exec', '-i', positional(address), ...flag('--container', read('container'))];
  const execTarget = { transport: 'kubectl', address, user: undefined, env, after: ['--'] };
  const plain = { ...execTarget, before: [...before, ...flag('--kubeconfig', kubeconfig), ...after] };
  if (!credentials.token && !credentials.password) return execEndpoint(plain);
  const link = (): Link =>
    withCredentials({ ...execTarget, before: [...before, '--user=runner', ...after] }, credentials, kubeconfig);
  return { ...execEndpoint(plain, link), identity: [plain, credentials] };
}

/** kubectl takes a token on its command line, where anyone can read it, or from a file. This makes the file. */
function withCredentials(execTarget: ExecTarget, user: object, kubeconfig: string | undefined): Link {
  const folder = mkdtempSync(join(tmpdir(), 'runner-kube-'));
  const file = join(folder, 'config');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', users: [{ name: 'runner', user }] }));
  const others = kubeconfig ?? execTarget.env?.KUBECONFIG ?? process.env.KUBECONFIG ?? join(homedir(), '.kube/config');
  const link = execLink({ ...execTarget, env: { ...execTarget.env, KUBECONFIG: `${file}:${others}` } });
  return { ...link, close: () => rmSync(folder, { recursive: true, force: true }) };
}
