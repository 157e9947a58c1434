// SysV init and OpenRC, which both run a script in /etc/init.d.
import { hasProgram, sh, splitWords, type Script } from 'playbook-runner';
import type { Action, Service, ServiceManager, ServiceOptions } from './manager.ts';

export const sysvinit: ServiceManager = {
  name: 'sysvinit',
  inspect: (options) => inspect(options, sysvScript(options), startsAtBoot(options.name)),
  parse,
  activity: (options) => activity(options, sysvScript(options)),
  command(action, options) {
    if (action !== 'enable' && action !== 'disable') return control(action, options, sysvScript(options));
    const { name } = options;
    return sh`if ${hasProgram('update-rc.d')}; then update-rc.d ${name} defaults && update-rc.d ${name} ${action}
      else chkconfig --add ${name} && chkconfig ${name} ${action === 'enable' ? 'on' : 'off'}; fi`;
  },
};

export const openrc: ServiceManager = {
  name: 'openrc',
  inspect: (options) =>
    inspect(options, sh`rc-service ${options.name}`, sh`[ -L /etc/runlevels/${runlevel(options)}/${options.name} ]`),
  parse,
  activity: (options) => activity(options, sh`rc-service ${options.name}`),
  command(action, options) {
    const { name } = options;
    if (action === 'enable') return sh`rc-update add ${name} ${runlevel(options)}`;
    if (action === 'disable') return sh`rc-update delete ${name} ${runlevel(options)}`;
    const command = control(action, options, sh`rc-service ${name}`);
    // OpenRC takes a service that has crashed for started, until `zap` resets its state.
    const reset = sh`rc-service ${name} status >/dev/null 2>&1; [ $? != 32 ] || rc-service ${name} zap`;
    if (action === 'restart' && !options.sleep) return sh`rc-service ${name} restart ${extraWords(options)}`;
    return action === 'start' ? sh`${reset}; ${command}` : command;
  },
};

/** Succeeds if a SysV runlevel starts the script. */
export function startsAtBoot(name: string): Script {
  return sh`set -- /etc/rc[2-5].d/S??${name}; [ -L "$1" ]`;
}

function runlevel(options: ServiceOptions): string {
  return options.runlevel ?? 'default';
}

/** `service` gives the script a clean environment, where there is one. */
function sysvScript({ name }: ServiceOptions): Script {
  return sh`$(${hasProgram('service')} && echo 'service ' || echo /etc/init.d/)${name}`;
}

function extraWords(options: ServiceOptions): string[] {
  return splitWords(options.arguments ?? '');
}

function control(action: Action, options: ServiceOptions, script: Script): Script {
  const run = (verb: string): Script => sh`${script} ${verb} ${extraWords(options)}`;
  // Not every script knows how to restart.
  return action === 'restart' ? sh`${run('stop')}; sleep ${options.sleep ?? 0}; ${run('start')}` : run(action);
}

function inspect(options: ServiceOptions, script: Script, isEnabled: Script): Script {
  const { name, pattern } = options;
  // The list is taken first, so that it does not have the search itself in it.
  const processes = sh`list=$(ps -ww -eo args 2>/dev/null || ps -o args) || exit
    case $list in *${pattern ?? ''}*) echo exit=0 ;; *) echo exit=3 ;; esac`;
  const status = sh`${script} status ${extraWords(options)} 2>&1 </dev/null; printf '\nexit=%s\n' $?`;
  return sh`[ -f /etc/init.d/${name} ] || exit 0
    if ${isEnabled}; then echo enabled=yes; fi
    ${pattern ? processes : status}`;
}

/** 1 and 2 are LSB's codes for a service that has died, and 32 is OpenRC's. */
function activity(options: ServiceOptions, script: Script): Script {
  return sh`case $(${inspect(options, script, sh`false`)}) in
    *'dead but'* | *exit=[12] | *exit=32) echo failed ;;
    *[Nn]'ot running'* | *'is stopped'*) echo stopped ;;
    *exit=0) echo running ;;
    *) echo stopped ;;
  esac`;
}

function parse(output: string): Omit<Service, 'manager'> {
  const code = /^exit=(\d+)\n$/m.exec(output)?.[1];
  // Some old scripts exit with 0 even when they report that the service is stopped.
  const isRunning = code === '0' && !/\b(not running|is stopped|dead but)\b/i.test(output);
  return {
    found: code !== undefined,
    activity: isRunning ? 'running' : 'stopped',
    enabled: output.startsWith('enabled=yes'),
    masked: false,
  };
}
