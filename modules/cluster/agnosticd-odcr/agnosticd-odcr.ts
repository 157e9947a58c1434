import { defineModule, defineStage } from 'playbook-runner';
import { odcrArgs, readAccount, readTtl } from './arguments.ts';
import { converge, readCapacity, reserveCapacity, resourceOf } from './capacity.ts';
import { readRequest } from './request.ts';

export default defineModule({
  name: 'agnosticd_odcr',
  summary: 'Reserve EC2 capacity, trying zones and then regions until the whole request fits.',
  args: odcrArgs,
  returns: {
    region: 'Where the request landed; after a failure, the region to blame, if there is one.',
    reservations: 'By group, its `availability_zone` and `reservation_ids`.',
    single_availability_zone: 'The zone, if there is one group or `single_zone` is on.',
    cancelled_ids: 'The reservations that were cancelled, rollbacks included.',
    attempts: 'What did not fit: a list of `{region, zone, group, instance_type, code}`.',
    error: 'After a failure, the same text as `msg`.',
  },
  notes: [
    'It runs on the controller. Reservations are billed until they are used, cancelled or expired.',
    'The variables `guid` (required) and `uuid` tell which reservations are ours. No others are ever cancelled.',
    'Check mode, or defining `odcr_DRYRUN`, only describes. It cannot know whether there is capacity.',
    'docs/modules/agnosticd_odcr.md has the rules and a worked example.',
  ],
  example: `- agnosticd_odcr:
    regions: [us-east-2, us-west-2]
    aws_access_key_id: '{{ aws_access_key_id }}'
    aws_secret_access_key: '{{ aws_secret_access_key }}'
    reservations:
      masters:
        - { instance_type: m5.xlarge, instance_platform: Linux/UNIX, instance_count: 3 }
  vars: { guid: demo }
  register: capacity`,
  async read(args, host, task) {
    const account = await task.rendering(() => readAccount(args, task));
    host.forecast?.dependOn([resourceOf(account)]);
    return readCapacity(account, args.state === 'present' ? readRequest(args) : void readTtl(args.ttl), task);
  },
  plan(_, { capacity, settled }, task) {
    if (settled) return { changes: [], result: settled };
    const preview = defineStage({
      read: () => converge(capacity, task, true),
      plan: (result) => ({ changes: [], result }),
    });
    if (task.variable('odcr_DRYRUN') !== undefined) return { changes: [], next: preview };
    const change = reserveCapacity.plan(capacity);
    const undo = [
      { subject: change.subject, irreversible: 'they are in AWS, where a cancelled one may not be had again' },
    ];
    // Only applying or previewing tells whether anything changes: another host may book the same first.
    return { changes: [{ ...change, undo }], result: { changed: false }, preview };
  },
});
