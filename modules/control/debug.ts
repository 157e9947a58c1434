import { arg, defineModule } from 'playbook-runner';

export default defineModule({
  name: 'debug',
  summary: 'Print a message, or the value of a variable.',
  args: {
    msg: arg.data({ nullable: true, doc: 'What to print. Without it or `var`, a greeting.' }),
    var: arg.expression({ doc: 'A variable or expression to print, written without braces.' }),
    verbosity: arg.int({ default: 0, doc: 'Skip the task in runs with fewer `-v` than this.' }),
  },
  exclusive: [['msg', 'var']],
  example: '- debug:\n    var: ansible_facts.distribution',
  pure: true,
  async run({ msg, var: expression, verbosity }, _host, task) {
    if (task.verbosity < verbosity)
      return { result: { skipped: true, skipped_reason: 'Verbosity threshold not met.' } };
    if (!expression) return { result: { msg: msg ?? 'Hello world!' }, show: 'fields' };
    const { text, value, undefinedBecause } = await task.rendering(() => task.evaluate(expression));
    // A variable may well be called `rc` or `failed`.
    return { result: { [text]: value ?? `<< error 1 - ${undefinedBecause} >>`, failed: false }, show: 'fields' };
  },
});
