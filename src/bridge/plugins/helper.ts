// The one Python process that calls plugins. It starts when it is first needed, and again after it has died.
import { dirname } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { ANSIBLE_CORE, installHint } from '../../project/modules/missing.ts';
import { Bytes } from '../../template/python/objects.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Keyring } from '../../vault/keyring.ts';
import type { Shelves } from '../names/shelves.ts';
import { Conversation, type Caller } from './conversation.ts';
import { PythonProcess } from './process.ts';

export interface HelperOptions {
  readonly settings: Settings;
  readonly keyring: Keyring;
  /** Says something that is no problem, from this many `-v` on. */
  readonly notice: (text: string, verbosity: number) => void;
}

type Request = Readonly<Record<string, Value>>;

const SEARCHED = ['action', 'filter', 'test', 'lookup', 'inventory'] as const;

export class Helper {
  private running: PythonProcess | undefined;
  /** The version of the shelves that the process knows. */
  private told = -1;

  constructor(
    private readonly shelves: Shelves,
    private readonly options: HelperOptions,
  ) {}

  call(request: Request, caller: Caller): Value {
    return this.converse(this.process(caller), request, caller);
  }

  conversation(caller: Caller): Conversation {
    return new Conversation(caller, (text) => this.options.notice(text, 0));
  }

  /** The process, ready for a request. */
  process(caller: Caller): PythonProcess {
    const { shelves } = this;
    const python = this.running && !this.running.ended ? this.running : this.start(caller);
    if (this.told !== shelves.version) {
      const folders = new Dict(SEARCHED.map((type) => [type, shelves.ownFolders(type)]));
      const request = { do: 'search', playbook_folders: shelves.ownCollectionRoots.map(dirname), folders };
      this.converse(python, request, caller);
      this.told = shelves.version;
    }
    return python;
  }

  private start(caller: Caller): PythonProcess {
    const { settings, keyring, notice } = this.options;
    const { ansible } = this.shelves;
    if (!ansible) {
      const hint = installHint([ANSIBLE_CORE]);
      throw new RunnerError('missing-plugin', `${caller.subject} is written in Python for Ansible`, { hint });
    }
    notice(`Starting ${ansible.python} with ansible-core ${ansible.version}, for ${caller.subject}`, 1);
    const python = new PythonProcess(ansible.python, settings.get('RUNNER_BRIDGE_TIMEOUT'), {
      ANSIBLE_COLLECTIONS_PATH: settings.get('COLLECTIONS_PATHS').join(':'),
    });
    const vaults = keyring.keys.map(({ label, password }) => [label, new Bytes(password)]);
    this.converse(python, { do: 'start', vaults, verbosity: BigInt(settings.get('DEFAULT_VERBOSITY')) }, caller);
    this.told = -1;
    return (this.running = python);
  }

  private converse(python: PythonProcess, request: Request, caller: Caller): Value {
    const conversation = this.conversation(caller);
    const printed = python.watch();
    let line = conversation.wire.write(Dict.of(request));
    for (;;) {
      const answer = python.exchange(line);
      if (answer === undefined) throw conversation.crash(printed());
      const message = conversation.wire.read(answer);
      if (!message.has('do')) return conversation.conclude(message);
      line = conversation.reply(message);
    }
  }
}
