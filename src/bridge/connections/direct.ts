// A link for a plugin that runs each command through a program of the controller's, such as `lxc exec`. The plugin spells
// the program's command line, and runner starts it and keeps it, as it does `docker exec`.
import { randomBytes } from 'node:crypto';
import { Unreachable } from '../../host/failure.ts';
import { commandLine } from '../../host/script.ts';
import { onHostTerminal } from '../../host/transports/local.ts';
import { startProcess } from '../../host/transports/process.ts';
import type { Channel, Link } from '../../host/transports/transport.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { textOf } from '../plugins/python-call.ts';
import { shellCommand, wordsOf, type PluginProcess } from './process.ts';

export class DirectLink implements Link {
  private isLost = false;

  constructor(
    private readonly python: PluginProcess,
    readonly user: string | undefined,
  ) {}

  get alive(): boolean {
    return this.python.alive && !this.isLost;
  }

  open(command: readonly string[], terminal: boolean): Promise<Channel> {
    // The word tells this program from others that the plugin may start first.
    const word = `runner-${randomBytes(8).toString('hex')}`;
    const code = `: ${word}; exec ${commandLine(terminal ? onHostTerminal(command) : command)}`;
    return new Promise((resolve, reject) => {
      const start = async (program: Dict): Promise<void> => {
        const channel = await this.start(program).catch(reject);
        if (!channel) return;
        resolve(channel);
        // Until the program shows life, it may still need files that the plugin has made for it.
        await new Promise((done) => {
          for (const stream of [channel.output, channel.errors]) stream.once('data', done).once('close', done);
        });
      };
      this.python
        .call(Dict.of({ do: 'hand-over', command: shellCommand(code), word }), start)
        .then(() => reject(new Unreachable(`${this.python.failure}: the plugin started no program`)), reject);
    });
  }

  close(): Promise<void> {
    return this.python.close();
  }

  private start(program: Dict): Promise<Channel> {
    const entries = (program.get('env') as Dict).entries().map(([name, value]) => [toText(name), toText(value)]);
    return startProcess(program.get('words') as string[], {
      cwd: textOf(program, 'cwd'),
      env: Object.fromEntries(entries) as Record<string, string>,
      lost: async (code) => (code === 0 ? undefined : this.lossOf()),
    });
  }

  /** The program's own exit codes cannot be told from a command's. So after a failure, see whether the way is open. */
  private async lossOf(): Promise<Unreachable | undefined> {
    const loss = await this.python.execute('echo "is" open').then(
      (printed) =>
        printed.stdout.includes('is open') ? undefined : new Unreachable(`${this.python.failure}: ${wordsOf(printed)}`),
      (error: Unreachable) => error,
    );
    if (loss) this.isLost = true;
    return loss;
  }
}
