// Runs agnosticd_odcr in this process, with the real SDK, against a fake EC2.
import odcr from '../../../../modules/cluster/agnosticd-odcr/agnosticd-odcr.ts';
import type { Host } from '../../../../src/host/host.ts';
import { convertFields } from '../../../../src/sdk/args/convert.ts';
import { Data, toDict, type Fields } from '../../../../src/sdk/data.ts';
import { prepare } from '../../../../src/sdk/execute.ts';
import { ModuleFailure } from '../../../../src/operations/failure.ts';
import type { Task } from '../../../../src/sdk/task.ts';
import type { FakeEc2 } from '../../../support/fake-ec2.ts';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
for (const name of Object.keys(process.env)) if (/^(https?|no)_proxy$/i.test(name)) delete process.env[name];

export const CREATE = 'CreateCapacityReservation';
export const CANCEL = 'CancelCapacityReservation';
export const MODIFY = 'ModifyCapacityReservation';
export const OURS = { guid: 'demo', 'created-by': 'agnosticd' };

export function entry(instance_type: string, instance_count: unknown, more: object = {}) {
  return { instance_type, instance_count, instance_platform: 'Linux/UNIX', ...more };
}

export const BASE = {
  az1: [entry('t3.large', 1)],
  masters: [entry('m5.xlarge', 3)],
  workers1: [entry('m5a.2xlarge', '3')],
  workers2: [entry('m5a.2xlarge', '2')],
};

export interface Result {
  failed: boolean;
  changed?: boolean;
  msg?: string;
  error?: string;
  region?: string;
  reservations: Record<string, { availability_zone: string; reservation_ids?: string[] }>;
  single_availability_zone?: string;
  cancelled_ids: string[];
  attempts: object[];
  warnings: string[];
}

interface CommandContext {
  variables?: Fields;
  check?: boolean;
  signal?: AbortSignal;
}

export async function reserve(ec2: FakeEc2, given: Fields = {}, commandContext: CommandContext = {}): Promise<Result> {
  const { variables = { guid: 'demo' }, check = false, signal = new AbortController().signal } = commandContext;
  const warnings: string[] = [];
  const variable = (name: string) => (name in variables ? Data.of(variables[name]) : undefined);
  const rendering: Task['rendering'] = async (work) => work();
  const task = {
    check,
    signal,
    variable,
    rendering,
    foresees: () => false,
    warn: (message: string) => void warnings.push(message),
  } as Task;
  const keys = { aws_access_key_id: 'dummykey', aws_secret_access_key: 'dummysecret', endpoint_url: ec2.url };
  const written = toDict({ reservations: BASE, regions: ['us-east-1'], ...keys, ...given });
  const args = convertFields(odcr.args, written, { literal: () => undefined, secret: () => {} });
  const finish = (fields: Fields) => ({ ...(Data.of(fields).toPlain() as object), warnings }) as Result;
  try {
    const { result } = await (await prepare(odcr, args, {} as Host, task)).finish();
    return finish({ failed: false, ...result });
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    return finish({ failed: true, msg: error.message, ...error.fields });
  }
}

/** The last letter of each group's zone. */
export function zonesOf({ reservations }: Result): Record<string, string> {
  return Object.fromEntries(
    Object.entries(reservations).map(([name, group]) => [name, group.availability_zone.slice(-1)]),
  );
}

export function countsSent(ec2: FakeEc2): number[] {
  return ec2.sent(CREATE).map(({ InstanceCount }) => Number(InstanceCount));
}
