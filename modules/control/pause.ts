import { setTimeout as sleep } from 'node:timers/promises';
import { arg, defineModule, type Task, timestamp } from 'playbook-runner';

export default defineModule({
  name: 'pause',
  summary: 'Wait for a time, or for the operator.',
  args: {
    seconds: arg.float({ doc: 'How long to wait; at least 1.' }),
    minutes: arg.float({ doc: 'The same in minutes.' }),
    prompt: arg.string({ doc: 'What to ask, when no time is given.' }),
    echo: arg.bool({ default: true, doc: 'Show the answer while it is typed.' }),
  },
  exclusive: [['seconds', 'minutes']],
  returns: { user_input: 'The answer.', delta: 'The whole seconds that passed.' },
  notes: ['Ctrl-C ends the run. Ansible offers to cut the pause short.'],
  example: '- pause:\n    prompt: Is the site back?',
  once: true,
  runsInCheckMode: true,
  readOnly: true,
  preview: ({ seconds, minutes, prompt }) => ({
    command:
      (seconds ?? minutes) === undefined
        ? `ask: ${prompt ?? 'Press enter to continue'}`
        : `pause for ${seconds ?? minutes! * 60} seconds`,
    onlyReads: true,
  }),
  async run({ seconds, minutes, prompt, echo }, _host, task) {
    const start = new Date();
    const wait = seconds ?? (minutes === undefined ? undefined : Math.trunc(minutes) * 60);
    if (wait !== undefined) await sleep(Math.max(1, Math.trunc(wait)) * 1000, undefined, { signal: task.signal });
    const answer = wait === undefined ? await ask(prompt ?? 'Press enter to continue', echo, task) : '';
    const stop = new Date();
    const passed = (stop.getTime() - start.getTime()) / 1000;
    const stdout = `Paused for ${seconds === undefined ? `${(passed / 60).toFixed(2)} minutes` : `${passed.toFixed(1)} seconds`}`;
    const times = { start: timestamp(start), stop: timestamp(stop), delta: Math.trunc(passed) };
    return { result: { ...times, rc: 0, stdout, stderr: '', echo, user_input: answer } };
  },
});

async function ask(prompt: string, echo: boolean, task: Task): Promise<string> {
  const answer = await task.prompt(`${prompt}: `, { secret: !echo });
  if (answer === undefined) task.warn('pause did not wait for an answer, as there is no terminal');
  else if (!echo) task.secret(answer);
  return answer ?? '';
}
