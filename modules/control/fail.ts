import { arg, defineModule } from 'playbook-runner';

export default defineModule({
  name: 'fail',
  summary: 'Fail with a message.',
  args: { msg: arg.data({ doc: 'The reason.' }) },
  example:
    '- fail:\n    msg: This release is not supported.\n  when: ansible_facts.distribution_major_version | int < 11',
  pure: true,
  run: ({ msg }) => ({ result: { failed: true, msg: msg ?? 'Failed as requested from task' } }),
});
