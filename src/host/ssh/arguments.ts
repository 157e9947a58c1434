// Builds and parses `ssh`'s command line, for the options that are needed without running `ssh -G`.
const TAKES_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';

const FLAG_OPTIONS: Readonly<Record<string, string>> = {
  4: 'AddressFamily inet',
  6: 'AddressFamily inet6',
  A: 'ForwardAgent yes',
  a: 'ForwardAgent no',
  b: 'BindAddress',
  B: 'BindInterface',
  c: 'Ciphers',
  D: 'DynamicForward',
  I: 'PKCS11Provider',
  i: 'IdentityFile',
  J: 'ProxyJump',
  L: 'LocalForward',
  l: 'User',
  m: 'MACs',
  o: '',
  p: 'Port',
  R: 'RemoteForward',
};

export interface Destination {
  readonly host: string;
  readonly executable: string;
  readonly args: readonly string[];
  readonly password: string | undefined;
  /** In seconds. */
  readonly timeout: number;
  readonly retries: number;
}

export interface SshArguments {
  readonly configFile: string | undefined;
  /** The other flags, each as a line of ssh_config. */
  readonly options: readonly string[];
}

export function parseArguments(args: readonly string[]): SshArguments {
  const rest = [...args];
  const options: string[] = [];
  let configFile: string | undefined;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    for (let at = 1; word.startsWith('-') && at < word.length; at++) {
      const flag = word[at]!;
      const value = TAKES_VALUE.includes(flag) ? word.slice(at + 1) || rest.shift() : undefined;
      if (flag === 'F') configFile = value;
      else if (flag in FLAG_OPTIONS) options.push(`${FLAG_OPTIONS[flag]} ${value ?? ''}`.trim());
      if (value !== undefined) break;
    }
  }
  return { configFile, options };
}

export function option(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === '' ? [] : ['-o', `${name}=${value}`];
}
