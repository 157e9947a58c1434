import { download, fail, type Reader } from 'playbook-runner';
import { hasId, requireKeys, type Certificate } from '../openpgp.ts';

/** Asks over HKP, which is HTTP. Any other key that the server sends along is dropped. */
export async function receiveKey(host: Reader, keyserver: string, id: string, verify = true): Promise<Certificate[]> {
  const [, scheme = 'hkp', place = ''] = /^(?:(\w+):\/\/)?([^/]*)/.exec(keyserver) ?? [];
  const port = scheme === 'hkp' && !/:\d+$/.test(place) ? ':11371' : '';
  const url = `${scheme.replace('hkp', 'http')}://${place}${port}/pks/lookup?op=get&options=mr&search=0x${id}`;
  const keys = requireKeys(await download(host, url, verify), `the answer of ${keyserver}`).filter((key) =>
    hasId(key, id),
  );
  return keys.length > 0 ? keys : fail(`Key ${id} not found on keyserver ${keyserver}`);
}
