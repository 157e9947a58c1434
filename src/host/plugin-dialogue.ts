import { RunnerError } from '../errors/error.ts';
import { missingPassword, refusalOf, type BecomeCommand, type Dialogue, type PluginBecome } from './become.ts';

/** Answers the password prompt of a become plugin's command. Only the plugin can tell what the command's output means. */
export class PluginDialogue implements Dialogue {
  /** How much had been said when the password was given. */
  private answeredAt: number | undefined;
  private latest = '';
  private hearing: Promise<void> = Promise.resolve();

  constructor(
    private readonly become: PluginBecome,
    private readonly command: BecomeCommand,
    private readonly type: (line: string) => void,
  ) {}

  onOutput(said: string): Promise<void> {
    this.latest = said;
    // What has been overtaken by further output is not looked at.
    return (this.hearing = this.hearing.then(() => (said === this.latest ? this.hear(said) : undefined)));
  }

  async refusal(said: string): Promise<RunnerError> {
    await this.hearing;
    return refusalOf(this.become, said, this.answeredAt !== undefined);
  }

  private async hear(said: string): Promise<void> {
    const { method, password } = this.become;
    const fresh = said.slice(this.answeredAt);
    const meaning = fresh.trim() === '' ? undefined : await this.command.recognise(Buffer.from(fresh, 'latin1'));
    if (meaning === undefined) return;
    if (password === undefined || meaning === 'missing') throw missingPassword(method);
    if (meaning === 'incorrect' || this.answeredAt !== undefined)
      throw new RunnerError('become-failed', `Incorrect ${method} password`);
    this.answeredAt = this.latest.length;
    this.type(`${password}\n`);
  }
}
