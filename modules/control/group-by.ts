import { arg, defineModule } from 'playbook-runner';

export default defineModule({
  name: 'group_by',
  summary: 'Put the host into a group for the rest of the run.',
  args: {
    key: arg.string({ required: true, doc: "The group's name. Spaces become dashes." }),
    parents: arg.list(arg.string(), { default: ['all'], doc: 'The groups that it belongs to.' }),
  },
  example: '- group_by:\n    key: "os_{{ ansible_facts.os_family }}"',
  pure: true,
  setsVariables: true,
  run(args) {
    const name = args.key.replaceAll(' ', '-');
    const parents = args.parents.map((parent) => parent.replaceAll(' ', '-'));
    return { result: { add_group: name, parent_groups: parents }, effects: [{ type: 'group', name, parents }] };
  },
});
