// What an action plugin can have done on its host: commands, file transfers, and modules of any kind.
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { RunnerError } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { Unreachable } from '../../host/failure.ts';
import { sh } from '../../host/script.ts';
import type { LookupContext } from '../../project/modules/bridge.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { withLines } from '../../sdk/answer.ts';
import { declaredName } from '../../sdk/args/convert.ts';
import { Data, toDict, toValue } from '../../sdk/data.ts';
import { asAnsibleDiff, diffField, replaceTexts } from '../../sdk/diff-field.ts';
import { fail, ModuleFailure } from '../../operations/failure.ts';
import type { Effect, Outcome } from '../../sdk/module.ts';
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import { Bytes } from '../../values/bytes.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Invocation } from '../modules/runner.ts';
import type { PluginFile } from '../names/modules.ts';
import { textOf } from './python-call.ts';

export interface ModuleAccess {
  /** The module in TypeScript that the name means, if it does. */
  native(name: string, where: LookupContext): ModuleEntry | undefined;
  file(name: string, collections: readonly string[]): PluginFile | undefined;
  run(invocation: Invocation): Promise<Dict>;
}

/** Our versions of these upload `src`, but a plugin that calls only Ansible's module has already uploaded it. */
const UPLOADS_ITS_SOURCE = /^(?:ansible\.\w+\.)?(?:copy|unarchive|assemble|uri|synchronize)$/;

export class ActionServices {
  /** The effects of the modules that the plugin called. Facts are left out, since the plugin decides whether to return them. */
  readonly effects: Effect[] = [];

  readonly handlers: Readonly<Record<string, (request: Dict) => Promise<Value>>> = {
    command: (request) =>
      this.command(textOf(request, 'text'), request.get('stdin') ?? '', request.get('become') !== false),
    put: (request) => this.put(textOf(request, 'source'), textOf(request, 'target')),
    fetch: (request) => this.fetch(textOf(request, 'source'), textOf(request, 'target')),
    folder: () => this.folder(),
    disconnect: () => this.invocation.host.disconnect().then(() => null),
    'is-native': (request) => Promise.resolve(this.entryFor(request) !== undefined),
    action: (request) => this.native(textOf(request, 'name'), request.get('args') as Dict),
    module: (request) => this.module(request),
    'edit-inventory': (request) => Promise.resolve(this.editInventory(request)),
    register: (request) => Promise.resolve(this.register(request)),
    ara: async (request) =>
      this.invocation.task.internals.askCallbacks(Dict.of({ event: 'ara', call: request.get('call') })) ??
      fail('the run has no callbacks in Python, so ARA is not recording it'),
  };

  constructor(
    private readonly invocation: Invocation,
    private readonly modules: ModuleAccess,
  ) {}

  private async command(text: string, input: Value, becomes: boolean): Promise<Value> {
    const host = becomes ? this.invocation.host : this.invocation.task.internals.loginHost();
    const stdin = input instanceof Bytes ? input.buffer : toText(input);
    const { rc, bytes, stderr } = await host.run(sh`sh -c ${text}`, { ok: 'any', stdin });
    return [BigInt(rc), new Bytes(bytes), new Bytes(encodeUtf8(stderr))];
  }

  private async put(source: string, target: string): Promise<null> {
    if (!isFile(source)) fail(`there is no file ${source} on the controller`);
    const stdin = { stream: createReadStream(source), size: statSync(source).size };
    await this.invocation.host.run(sh`cat >${target}`, { stdin });
    return null;
  }

  private async fetch(source: string, target: string): Promise<null> {
    const sink = createWriteStream(target);
    const written = finished(sink).catch((error: Error) => error);
    await this.invocation.host.query(sh`cat -- ${source}`, { sink }).finally(() => sink.end());
    const error = await written;
    return error ? fail(error.message) : null;
  }

  /** `register_host_variables`, of ansible-core 2.21. */
  private register(request: Dict): null {
    const variables =
      new Data(request.get('variables')!).entries() ?? fail('the variables to register are no dictionary');
    const layer = request.get('layer');
    if (layer === 'CACHEABLE_FACT') this.effects.push({ type: 'facts', facts: Object.fromEntries(variables) });
    else if (layer === 'INCLUDE_VARS')
      this.effects.push({ type: 'included-variables', variables: new Data(request.get('variables')!) });
    else this.effects.push({ type: 'variables', variables: new Map(variables) });
    return null;
  }

  /** `fields` has `add_host` or `add_group`, as the result of a plugin that asks for one does up to ansible-core 2.20. */
  editInventory(fields: Dict): null {
    const names = (value: Value | undefined): string[] => [value ?? []].flat().map(toText);
    const host = fields.get('add_host');
    if (host === undefined) {
      this.effects.push({
        type: 'group',
        name: textOf(fields, 'add_group'),
        parents: names(fields.get('parent_groups')),
      });
    } else {
      if (!(host instanceof Dict) || !host.get('host_name')) fail('"add_host" must be a dictionary with a host_name');
      const variables = new Data(host.get('host_vars') ?? new Dict());
      this.effects.push({
        type: 'host',
        name: textOf(host, 'host_name'),
        groups: names(host.get('groups')),
        variables,
      });
    }
    return null;
  }

  private async folder(): Promise<string> {
    const { host } = this.invocation;
    const { stdout } = await host.run(sh`mktemp -d ${(await host.account()).scratch}/action-XXXXXX`);
    return `${stdout.trim()}/`;
  }

  /** The native module for a request, unless the plugin changed check mode, which ours take from the task. */
  private entryFor(request: Dict): ModuleEntry | undefined {
    const { internals, playbookFolder, check } = this.invocation.task;
    const where = { collections: internals.collections, playbookFolder };
    return request.get('check') === check ? this.modules.native(textOf(request, 'name'), where) : undefined;
  }

  private async module(request: Dict): Promise<Dict> {
    const { task } = this.invocation;
    const [name, args] = [textOf(request, 'name'), request.get('args') as Dict];
    const isPrivate = args.keys().some((key) => /^_(?!raw_params$|uses_shell$)/.test(toText(key)));
    const isLenient = request.get('lenient') === true;
    const ours = isPrivate || UPLOADS_ITS_SOURCE.test(name) ? undefined : await this.entryFor(request)?.load();
    if (ours)
      return this.native(
        name,
        new Dict(args.entries().filter(([key]) => !isLenient || declaredName(ours.args, toText(key)))),
      );
    if (isLenient) args.set('_ansible_ignore_unknown_opts', true);
    const module = this.modules.file(name, task.internals.collections) ?? fail(`there is no module "${name}"`);
    const check = request.get('check') === true;
    return withLines(await this.modules.run({ ...this.invocation, module, args, task: { ...task, check } }));
  }

  private async native(name: string, args: Dict): Promise<Dict> {
    const given = args.entries().filter(([key, value]) => key !== '_uses_shell' && value !== null);
    const named = given.map(([key, value]) => [key === '_raw_params' ? 'cmd' : toText(key), new Data(value)] as const);
    const module = truthy(args.get('_uses_shell') ?? false) ? 'ansible.builtin.shell' : name;
    const fields = await this.invocation.task.call(module, Object.fromEntries(named)).then(
      (outcome) => this.fieldsOf(outcome),
      (error: unknown) => {
        if (!(error instanceof RunnerError) || error instanceof Unreachable) throw error;
        return toDict({ ...(error instanceof ModuleFailure && error.fields), failed: true, msg: error.message });
      },
    );
    return withLines(new Dict([['changed', false], ...fields, ['invocation', Dict.of({ module_args: args })]]));
  }

  private fieldsOf(outcome: Outcome): Dict {
    const { result, effects = [] } = outcome;
    const fields = toDict(result);
    for (const effect of effects) {
      if (effect.type === 'facts') fields.set('ansible_facts', toDict(effect.facts));
      else this.effects.push(effect);
    }
    const diff = this.diffOf(outcome);
    return diff === undefined ? fields : fields.set('diff', diff);
  }

  private diffOf(outcome: Outcome): Value | undefined {
    const { diff: asked, internals } = this.invocation.task;
    const { diff, differences = [] } = outcome;
    if (!diff) return asked && differences.length > 0 ? toValue(differences.map(asAnsibleDiff)) : undefined;
    const own = diffField(outcome, asked, internals.hidden);
    if (own !== undefined || asked) return own;
    // In ansible-core 2.14 `file` gives its diff unasked, and plugins of that time count on it.
    const unasked = diffField(outcome, true, false);
    return unasked && replaceTexts(unasked, () => ({ before: '', after: '' }));
  }
}
