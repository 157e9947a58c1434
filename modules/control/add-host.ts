import { arg, Data, defineModule } from 'playbook-runner';

export default defineModule({
  name: 'add_host',
  summary: 'Add a host to the inventory for the rest of the run.',
  args: {
    name: arg.string({ required: true, aliases: ['host', 'hostname'], doc: 'Its name, which may end in `:PORT`.' }),
    groups: arg.list(arg.string(), { default: [], aliases: ['group', 'groupname'], doc: 'The groups to put it in.' }),
  },
  extraArgs: 'Each other argument is a variable of the new host.',
  example: '- add_host:\n    name: "{{ created.name }}"\n    groups: fresh',
  once: true,
  pure: true,
  setsVariables: true,
  run(args, _host, { extraArgs }) {
    const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(args.name) ?? [];
    const name = bracketed ?? plain ?? args.name;
    const groups = [...new Set(args.groups.map((group) => group.trim()).filter(Boolean))];
    const variables = Data.of(port ? new Map([...extraArgs, ['ansible_ssh_port', Data.of(Number(port))]]) : extraArgs);
    return {
      result: { add_host: { host_name: name, groups, host_vars: variables } },
      effects: [{ type: 'host', name, groups, variables }],
    };
  },
});
