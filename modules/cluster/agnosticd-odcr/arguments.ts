import { arg, fail, type ArgsOf, type Task } from 'playbook-runner';

export const odcrArgs = {
  reservations: arg.data({
    doc: 'By group name, a list of entries: `instance_type`, `instance_platform` and `instance_count`, with `tenancy` and `instance_match_criteria` if need be. The entries of a group share one zone.',
  }),
  regions: arg.list(arg.string(), { required: true, doc: 'The regions to try, in order of preference.' }),
  aws_access_key_id: arg.string({ required: true, secret: true, doc: 'No other source of credentials is consulted.' }),
  aws_secret_access_key: arg.string({ required: true, secret: true, doc: 'Its secret.' }),
  session_token: arg.string({ secret: true, doc: 'For temporary credentials.' }),
  ttl: arg.string({ default: '1h', doc: 'How long the reservations last, such as `3d 12h 6m`, or seconds.' }),
  distinct: arg.bool({ default: false, doc: 'Put every group in a different zone.' }),
  single_zone: arg.bool({ default: false, doc: 'Put all groups in one zone. This wins over `distinct`.' }),
  state: arg.choice(['present', 'absent'], {
    default: 'present',
    doc: '`absent` cancels the reservations of this `guid` in all `regions`.',
  }),
  endpoint_url: arg.string({
    doc: "The default is the controller's `AWS_ENDPOINT_URL_EC2`, then its `AWS_ENDPOINT_URL`, then AWS.",
  }),
};

export type OdcrArgs = ArgsOf<typeof odcrArgs>;

export type Tags = Readonly<Record<string, string>>;

/** Where to ask, as whom, and what is ours there. */
export interface Account {
  readonly regions: readonly string[];
  readonly endpoint: string | undefined;
  readonly credentials: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  /** A reservation is ours if it has all of these. */
  readonly ownerTags: Tags;
}

/** agnosticd's tasks look for `error`. */
export function refuse(message: string): never {
  return fail(message, { error: message });
}

export function readAccount(args: OdcrArgs, task: Task): Account {
  const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey, session_token } = args;
  if (!accessKeyId.trim() || !secretAccessKey.trim())
    refuse('aws_access_key_id and aws_secret_access_key cannot be empty');
  const regions = [...new Set(args.regions.map((region) => region.trim()))];
  if (regions.length === 0) refuse('regions cannot be empty');
  for (const region of regions)
    if (!/^[a-z\d]+(-[a-z\d]+)*$/.test(region)) refuse(`"${region}" is not a region's name`);
  const endpoint = args.endpoint_url || process.env.AWS_ENDPOINT_URL_EC2 || process.env.AWS_ENDPOINT_URL || undefined;
  if (endpoint !== undefined && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint))) {
    refuse(`The endpoint must be an http or https URL: "${endpoint}"`);
  }
  const credentials = { accessKeyId, secretAccessKey, sessionToken: session_token || undefined };
  return { regions, endpoint, credentials, ownerTags: readOwner(task) };
}

function readOwner(task: Task): Tags {
  const [guid, uuid] = ['guid', 'uuid'].map((name) => {
    const value = task.variable(name);
    return value?.toPlain() === null ? '' : value?.toText();
  });
  if (!guid) refuse('The variable "guid" must be set: it tells which reservations are ours');
  return { guid, 'created-by': 'agnosticd', ...(uuid !== undefined && { uuid }) };
}

const DURATION = /^(?:(\d+)\s*[dD]\s*)?(?:(\d+)\s*[hH]\s*)?(?:(\d+)\s*m\s*)?(?:(\d+)\s*s)?$/;
const UNIT_SECONDS = [86_400, 3600, 60, 1];
const MAX_TTL_DAYS = 36_500;

/** In milliseconds. */
export function readTtl(ttl: string): number {
  const parts = DURATION.exec(ttl.trim().replace(/^\d+$/, '$&s'))?.slice(1) ?? [];
  const seconds = UNIT_SECONDS.reduce((sum, unit, index) => sum + unit * Number(parts[index] ?? 0), 0);
  if (seconds === 0) refuse(`ttl must be a time above 0, such as "3d 12h 6m" or a number of seconds: "${ttl}"`);
  if (seconds > MAX_TTL_DAYS * 86_400) refuse(`ttl cannot be more than ${MAX_TTL_DAYS} days`);
  return seconds * 1000;
}
