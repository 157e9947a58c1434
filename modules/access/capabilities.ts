import { posix } from 'node:path';
import { arg, defineModule, fail, inspectFile, requireProgram, sh, Unsupported } from 'playbook-runner';
import type { Inverse, Reader } from 'playbook-runner';
import { isPackageTask } from '../shared/package-scripts.ts';
import { changeSetting, plannedValues, queryTool } from '../system/setting.ts';
import { printState, SUM } from '../system/undo/shell.ts';
import { forEachName, stacked } from '../system/undo/stacked.ts';

/** The letters of e, i and p that each capability has, in that order. */
type Capabilities = Map<string, string>;

export default defineModule({
  name: 'capabilities',
  summary: 'Give a program a Linux capability, or take it away.',
  args: {
    path: arg.path({ required: true, aliases: ['key'], doc: 'The program. It cannot be a link.' }),
    capability: arg.string({
      required: true,
      aliases: ['cap'],
      doc: 'Such as cap_net_raw+ep. For state absent, the name is enough.',
    }),
    state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the program should have it.' }),
  },
  returns: { state: 'The argument of that name.' },
  notes: ['+ep and =ep mean the same. Ansible reports a change each time unless getcap prints the very same text.'],
  example: `- community.general.capabilities:
    path: /usr/local/bin/blackbox_exporter
    capability: cap_net_raw+ep`,
  async read(args, host) {
    const path = posix.resolve((await host.account()).cwd, args.path.trim());
    const [file, { stdout }] = await Promise.all([
      inspectFile(host, path, { uses: ['kind'] }),
      queryTool(host, sh`${requireProgram('getcap')}; [ ! -f ${path} ] || getcap ${path}`),
    ]);
    if (file.kind !== 'file')
      fail(`Unable to get capabilities of ${path}: ${file.exists ? `it is a ${file.kind}` : 'it does not exist'}`);
    const writer = host.forecast?.changedBy(`file:${path}`);
    const text = plannedText(host, path, writer, stdout.slice(path.length).trim());
    // Older versions of getcap start with a bare `=`.
    const clauses = text.split(' ').filter((clause) => clause !== '' && clause !== '=');
    if (clauses.some((clause) => /^(all)?[=+]/.test(clause)) || /^\s*(all\b|[=+\d])/i.test(args.capability))
      throw new Unsupported('a capability that is not given by its own name');
    return { path, writer, present: clauses.reduce(withClause, new Map()) };
  },
  plan({ capability, state }, { path, writer, present }) {
    const [, names, action = ''] =
      /^(\w+(?:,\w+)*)((?:[-+=][eip]*)*)$/.exec(capability.trim().toLowerCase()) ??
      fail(`"${capability}" is not of the form cap_net_raw+ep`);
    if (state === 'present' && !action) fail(`"${capability}" needs an operator and flags, as in ${names}+ep`);
    const wanted = withClause(present, `${names}=${state === 'present' ? action : ''}`);
    const [before, after] = [textOf(present), textOf(wanted)];
    if (before === after) return { changes: [], result: { state } };
    const resource = `capabilities:${path}`;
    const change = changeSetting.plan({
      subject: `capabilities of ${path}`,
      resource,
      before: before && `${before}\n`,
      after: after && `${after}\n`,
      script: sh`setcap ${after || '='} ${path}`,
      failure: `Unable to set capabilities of ${path}`,
      leaves: { resource, text: after, writer },
      undo: [undoCapabilities(path)],
    });
    return { changes: [change], result: { state, msg: 'capabilities changed', stdout: '' } };
  },
});

/** Applies a clause of cap_from_text(3), such as `cap_chown,cap_kill=ep-e`. */
function withClause(capabilities: Capabilities, clause: string): Capabilities {
  const result = new Map(capabilities);
  for (const name of clause.replace(/[-+=].*/, '').split(',')) {
    let flags = result.get(name) ?? '';
    for (const [, operator, letters = ''] of clause.matchAll(/([-+=])([eip]*)/g)) {
      const has = (flag: string): boolean =>
        letters.includes(flag) ? operator !== '-' : operator !== '=' && flags.includes(flag);
      flags = ['e', 'i', 'p'].filter(has).join('');
    }
    if (flags) result.set(name, flags);
    else result.delete(name);
  }
  return result;
}

function textOf(capabilities: Capabilities): string {
  return Array.from(capabilities, ([name, flags]) => `${name}=${flags}`).join(' ');
}

/** Writing a file or changing its owner may take its capabilities away, and a package may give it some. */
function plannedText(host: Reader, path: string, writer: string | undefined, real: string): string {
  const resource = `capabilities:${path}`;
  const planned = plannedValues(host, resource).findLast((values) => values.resource === resource);
  const text = String(planned?.text ?? real);
  if (writer && writer !== planned?.writer && (text || isPackageTask(host.forecast!, writer)))
    host.forecast!.dependOn([`file:${path}`]);
  return text;
}

/** The value has the file's checksum, so that a program which has taken its place is not given the old one's rights. */
function undoCapabilities(path: string): Inverse {
  return stacked({
    subject: 'capabilities of',
    state: sh`[ -f ${path} ] && [ ! -L ${path} ] || exit 0
listed=$(getcap ${path}) || exit
sum=$(${SUM} <${path})
${printState(path, sh`"\${sum%% *}\${listed#${path}}"`)}`,
    restore: forEachName(sh`case $before in *' '*) setcap "\${before#* }" "$name" ;; *) setcap -r "$name" ;; esac`),
  });
}
