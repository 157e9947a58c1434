import type { Reader } from '../host.ts';
import { sh } from '../script.ts';
import { toolsOf, usePlainPath } from './tools.ts';

/** The seconds since 1970 at which the host's clock shows `text`, which is read with a `strptime` format. */
export async function parseHostTime(host: Reader, text: string, format: string): Promise<number> {
  const { parseTime } = await import('../../template/python/time-parsing.ts');
  const clock = parseTime(text, format).wall.toISOString().slice(0, 19).replace('T', ' ');
  const account = await host.account();
  const { stdout } = await host.query(sh`${usePlainPath(account)}; ${toolsOf(account).secondsAt(clock)}`, {
    reads: ['file:/etc/localtime'],
  });
  return Number(stdout);
}
