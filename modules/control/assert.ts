import { arg, defineModule } from 'playbook-runner';

export default defineModule({
  name: 'assert',
  summary: 'Fail unless every condition holds.',
  args: {
    that: arg.expression({ required: true, doc: 'A condition or a list of them, as for `when`.' }),
    fail_msg: arg.data({ aliases: ['msg'], doc: 'The message when one does not hold.' }),
    success_msg: arg.data({ doc: 'The message when all hold.' }),
    quiet: arg.bool({ default: false, doc: 'Print no message on success.' }),
  },
  returns: { assertion: 'The first condition that does not hold.', evaluated_to: 'False, on failure.' },
  example: '- assert:\n    that: workers > 0\n    fail_msg: There must be a worker.',
  pure: true,
  async run({ that, fail_msg, success_msg, quiet }, _host, task) {
    const assertion = await task.rendering(() => task.firstFalse(that));
    const show = quiet ? undefined : 'result';
    if (!assertion) return { result: { msg: success_msg ?? 'All assertions passed' }, show };
    return { result: { failed: true, assertion, evaluated_to: false, msg: fail_msg ?? 'Assertion failed' }, show };
  },
});
