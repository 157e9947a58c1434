/** The login that the text of a .netrc file has for a host, or else its default one. */
export function netrcLogin(netrc: string, hostname: string): { user: string; password: string } | undefined {
  const plain = netrc.replace(/^\s*#.*$/gm, '').replace(/^\s*macdef\s.*\n(.+\n?)*/gm, '');
  const words = Array.from(plain.matchAll(/"((?:[^"\\]|\\.)*)"|\S+/g), ([word, quoted]) =>
    (quoted ?? word).replace(/\\(.)/g, '$1'),
  );
  const machines = new Map<string | undefined, Map<string, string | undefined>>();
  let entry = new Map<string, string | undefined>();
  for (let at = 0; at < words.length; at++) {
    const word = words[at]!;
    if (word === 'default') machines.set(undefined, (entry = new Map()));
    else if (word === 'machine') machines.set(words[++at], (entry = new Map()));
    else entry.set(word, words[++at]);
  }
  const found = machines.get(hostname) ?? machines.get(undefined);
  const [user, password] = [found?.get('login') ?? found?.get('user'), found?.get('password')];
  return user && password ? { user, password } : undefined;
}
