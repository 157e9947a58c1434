// dnf in a plan: it works on copies of its cache, its history and the planned repository files. rpm's database is the real one.
import { fail, sh, type Reader, type Script } from 'playbook-runner';
import { PlannedPackages } from './model.ts';
import { readPlanned, workspaceOf, writeCopy } from './workspace.ts';

const REPOSITORIES = '/etc/yum.repos.d/';

/** Shell code that adds options to `"$@"` for the program in `$dnf`, with which it writes nowhere but in the workspace. */
export async function dnfRedirection(host: Reader, words: readonly string[]): Promise<Script | undefined> {
  const { forecast } = host;
  if (!forecast) return undefined;
  if (words.some((word) => word.startsWith('--installroot='))) {
    forecast.doubt('dnf would write its cache into installroot');
    fail('A plan cannot ask dnf about an installroot');
  }
  const model = forecast.model(PlannedPackages);
  const folder = await workspaceOf(host);
  const isChanged = forecast.changedBy(`file:${REPOSITORIES}*`, 'package:*');
  if (isChanged) {
    const { files, isWhole } = await readPlanned(host, [REPOSITORIES]);
    await writeCopy(host, `${folder}/root`, files);
    if (!isWhole) model.unknownIndexesAfter ??= isChanged;
  }
  const task = model.unknownIndexesAfter ?? forecast.changedBy('file:/etc/dnf/*');
  if (task) forecast.approximate(`it is not known what dnf's repositories offer after "${task}"`, task);
  const set = (name: string, path: string): string => `--setopt=${name}=${folder}/${path}`;
  return sh`mkdir -p ${folder}/log || exit
    own=$dnf; [ $dnf != dnf5 ] || own=libdnf5
    for kind in cache lib; do
      [ -e ${folder}/$kind ] || cp -a /var/$kind/$own ${folder}/$kind 2>/dev/null || mkdir -p ${folder}/$kind || exit
    done
    set -- "$@" ${set('cachedir', 'cache')} ${set('persistdir', 'lib')} ${isChanged !== undefined && set('reposdir', `root${REPOSITORIES}`)}
    case $own in
      libdnf5) set -- "$@" ${set('logdir', 'log')} ${set('system_cachedir', 'cache')} ;;
      yum) set -- "$@" ${set('logfile', 'log/yum.log')} ;;
      *) set -- "$@" ${set('logdir', 'log')} ;;
    esac
    [ ! -e /etc/dnf/plugins/subscription-manager.conf ] || set -- "$@" --disableplugin=subscription-manager,product-id`;
}
