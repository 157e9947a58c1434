// How changes of services are undone. Stopping happens in its turn; starting waits until all else is back.
import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { undoLinks } from '../undo/links.ts';
import type { ManagerName, ServiceChange, ServiceOptions } from './manager.ts';
import { MANAGERS } from './read.ts';
import { systemctl } from './systemctl.ts';

type Scoped = Pick<ServiceOptions, 'scope'>;

export function undoReload({ scope }: Scoped): Inverse[] {
  const subject = scope === 'system' ? 'systemd' : "the user's systemd";
  const unlessAllLeft = sh`[ -z "$all_left" ] || exit 0`;
  const afterwards = withAdminPath(sh`${unlessAllLeft}; ${readUnitsAgain({ scope })}; echo reload`);
  return scope === 'global' ? [] : [{ subject, afterwards, preview: sh`${unlessAllLeft}; echo reload` }];
}

/** It fails where systemd does not run, and then has nothing to do. */
function readUnitsAgain({ scope }: Scoped): Script {
  return sh`${systemctl({ scope })} daemon-reload >/dev/null 2>&1`;
}

export function undoService({ manager, action, options: given }: Omit<ServiceChange, 'found'>): Inverse[] {
  const options = { ...given, force: undefined, no_block: undefined };
  if (['enable', 'disable', 'mask', 'unmask'].includes(action)) return [undoBootLinks(manager, options)];
  const { name } = options;
  const tool = MANAGERS[manager];
  const state = withAdminPath(
    sh`case $(${tool.activity(options)}) in running) now=running ;; *) now=stopped ;; esac; printf '%s\t%s\n' 'running state' "$now"`,
  );
  const ending = {
    subject: name,
    state,
    keep: withAdminPath(noteChange(manager, options, action)),
    preview: withAdminPath(sh`${decide(tool.activity(options))}; printf '%s\t%s\n' "$verb" "$reason"`),
    afterwards: withAdminPath(bringBack(manager, options)),
  };
  if (action !== 'start') return [ending];
  const obstacles = sh`${READ_HISTORY}
[ "$last_action" != stop ] || ! grep -qs running$ "$last/now" || printf '%s\t%s\n' 'running state' 'it has been started since the run'`;
  const stop = manager === 'systemd' ? stopWithParts(options) : tool.command('stop', options);
  const restore = withAdminPath(sh`read -r history <history; : >"$history.stopped"; ${stop}`);
  return [{ ...ending, obstacles, restore }];
}

/** The units that are `PartOf` it stop too, and may need their files to do so. systemctl waits only for those that it is given. */
function stopWithParts(options: ServiceOptions): Script {
  const parts = sh`${systemctl(options)} show -p ConsistsOf -- ${options.name} | sed 's/^ConsistsOf=//'`;
  return sh`set -f; ${systemctl(options)} stop -- ${options.name} $(${parts})`;
}

/** `enable` and `disable` are not each other's inverse: they also link units, follow `Also`, and remove links made by hand. */
function undoBootLinks(manager: ManagerName, { scope = 'system' }: Scoped): Inverse {
  if (manager === 'openrc') return undoLinks(sh`/etc/runlevels`, sh`:`);
  if (manager === 'sysvinit')
    return undoLinks(sh`/etc/rc?.d/`, withAdminPath(sh`[ ! -e /etc/init.d/.depend.start ] || insserv`));
  const folders = {
    system: sh`/etc/systemd/system /run/systemd/system /etc/rc?.d/`,
    user: sh`"$HOME/.config/systemd/user"`,
    global: sh`/etc/systemd/user`,
  };
  return undoLinks(folders[scope], withAdminPath(readUnitsAgain({ scope })));
}

/** Adds the change to the service's history, which its aliases share. Each line has an action and its inverse's folder. */
function noteChange(manager: ManagerName, options: ServiceOptions, action: string): Script {
  const unit = sh`${systemctl(options)} show -p Id -p LoadState -p ActiveState -p FragmentPath -- ${options.name} >unit
while IFS== read -r key value; do [ "$key" != Id ] || id=$value; done <unit`;
  return sh`id=${options.name}
${manager === 'systemd' && unit}
history=$shared/service.\${id##*/}.${options.scope ?? 'system'}
printf '%s\n' "$history" >history && printf '%s %s\n' ${action} "$PWD" >>"$history"`;
}

/** Only the changes that the undo has come to have a file `now`. */
const READ_HISTORY = sh`read -r history <history
first= only_reloaded=yes
while read -r action folder; do
  [ -e "$folder/now" ] || continue
  first=\${first:-$folder} last=$folder last_action=$action
  [ "$action" = reload ] || only_reloaded=
done <"$history"`;

/**
 * Sets `$verb` and `$reason`. The oldest change acts for all, since it knows whether the service ran before the run.
 * If nothing has been put back, a restart could only load somebody's later edits.
 */
function decide(activity: Script): Script {
  return sh`${READ_HISTORY}
[ "$first" = "$PWD" ] || exit 0
now=$(${activity}) verb=start reason=
if ! grep -q running$ before; then
  verb=
elif [ "$now" = running ]; then
  if [ -n "$all_left" ]; then verb=; elif [ -n "$only_reloaded" ]; then verb=reload; else verb=restart; fi
elif [ "$now" = failed ]; then
  verb=restart
elif [ -e "$history.back" ] || { [ "$last_action" != stop ] && [ ! -e "$history.stopped" ] &&
  grep -qs running$ "$last/after" && grep -q stopped$ "$last/now"; }; then
  reason='it has been stopped since the run'
fi`;
}

function bringBack(manager: ManagerName, options: ServiceOptions): Script {
  const tool = MANAGERS[manager];
  const prepare = manager === 'systemd' ? prepareUnit(options) : sh`[ -f /etc/init.d/${options.name} ] || exit 0`;
  return sh`${decide(tool.activity(options))}
${prepare}
[ -z "$reason" ] || { printf '%s\t%s\n' "$verb" "$reason"; exit; }
case $verb in
  start) ${tool.command('start', options)} ;;
  restart) ${tool.command('restart', options)} ;;
  reload) ${tool.command('reload', options)} ;;
esac >&2 </dev/null || exit
: >"$history.back"
echo "$verb"`;
}

/**
 * systemd does not notice that a unit file has become older, so it always reads them again. A removed package may leave
 * its init script or a mask behind, and neither is the unit that ran.
 */
function prepareUnit(options: ServiceOptions): Script {
  const run = (words: Script): Script => sh`${systemctl(options)} ${words} -- ${options.name}`;
  return sh`${readUnitsAgain(options)}
if [ -z "$reason" ] && { [ -n "$verb" ] || ! grep -qx ActiveState=failed unit; }; then ${run(sh`reset-failed`)} 2>/dev/null; fi
file=$(grep -qx LoadState=loaded unit && sed -n 's/^FragmentPath=//p' unit)
case $(${run(sh`show -p LoadState -p FragmentPath`)}) in
  *=not-found*) exit 0 ;;
  *=masked*) [ -n "$verb" ] && [ -e "\${file:-/}" ] || exit 0; reason='it is masked' ;;
  */systemd/generator*) [ -e "\${file:-/}" ] || exit 0 ;;
esac`;
}
