// The arguments of `openssl_csr` that say what a request holds.
import { arg, fail, type ArgsOf, type Plain } from 'playbook-runner';
import { alternativeNames, basicConstraints, extendedKeyUsage, keyUsage, mustStaple } from './x509/extensions.ts';
import { nameConstraints, type Extension } from './x509/extensions.ts';
import { nameOf, type Name, type NameField } from './x509/names.ts';

const critical = (...aliases: string[]) => arg.bool({ default: false, aliases, doc: 'Mark that extension critical.' });

export const requestArgs = {
  country_name: arg.string({ aliases: ['C', 'countryName'], doc: "The subject's C: two letters." }),
  state_or_province_name: arg.string({ aliases: ['ST', 'stateOrProvinceName'], doc: 'Its ST.' }),
  locality_name: arg.string({ aliases: ['L', 'localityName'], doc: 'Its L.' }),
  organization_name: arg.string({ aliases: ['O', 'organizationName'], doc: 'Its O.' }),
  organizational_unit_name: arg.string({ aliases: ['OU', 'organizationalUnitName'], doc: 'Its OU.' }),
  common_name: arg.string({ aliases: ['CN', 'commonName'], doc: 'Its CN.' }),
  email_address: arg.string({ aliases: ['E', 'emailAddress'], doc: 'Its emailAddress.' }),
  subject: arg.dict({ doc: 'Further attributes, each with a value or a list of them.' }),
  subject_ordered: arg.list(arg.dict(), { doc: 'The whole subject as dicts of one attribute, whose order counts.' }),
  subject_alt_name: arg.list(arg.string(), {
    aliases: ['subjectAltName'],
    doc: 'Names that start with DNS:, IP:, email: or URI:.',
  }),
  subject_alt_name_critical: critical('subjectAltName_critical'),
  use_common_name_for_san: arg.bool({
    default: true,
    aliases: ['useCommonNameForSAN'],
    doc: 'Without subject_alt_name, take the common name as a DNS name.',
  }),
  key_usage: arg.list(arg.string(), { aliases: ['keyUsage'], doc: 'Such as digitalSignature and keyCertSign.' }),
  key_usage_critical: critical('keyUsage_critical'),
  extended_key_usage: arg.list(arg.string(), {
    aliases: ['extKeyUsage', 'extendedKeyUsage'],
    doc: 'Such as serverAuth and clientAuth, or object identifiers.',
  }),
  extended_key_usage_critical: critical('extKeyUsage_critical', 'extendedKeyUsage_critical'),
  basic_constraints: arg.list(arg.string(), { aliases: ['basicConstraints'], doc: 'Such as CA:TRUE and pathlen:0.' }),
  basic_constraints_critical: critical('basicConstraints_critical'),
  ocsp_must_staple: arg.bool({ default: false, aliases: ['ocspMustStaple'], doc: 'Ask for OCSP Must-Staple.' }),
  ocsp_must_staple_critical: critical('ocspMustStaple_critical'),
  name_constraints_permitted: arg.list(arg.string(), { default: [], doc: 'The names that a CA may certify.' }),
  name_constraints_excluded: arg.list(arg.string(), { default: [], doc: 'The names that it may not.' }),
  name_constraints_critical: critical(),
  create_subject_key_identifier: arg.bool({ default: false, doc: "Add the key's identifier." }),
};

export type RequestArgs = ArgsOf<typeof requestArgs>;

export function subjectFields(args: RequestArgs): NameField[] {
  const named = Object.entries({
    C: args.country_name,
    ST: args.state_or_province_name,
    L: args.locality_name,
    O: args.organization_name,
    OU: args.organizational_unit_name,
    CN: args.common_name,
    emailAddress: args.email_address,
  }).filter((field): field is [string, string] => Boolean(field[1]));
  const ordered = args.subject_ordered ?? [];
  if (ordered.length === 0) return [...named, ...fieldsIn(args.subject ?? {})];
  if (named.length > 0) fail('subject_ordered cannot be combined with fields such as common_name');
  if (ordered.some((entry) => Object.keys(entry).length !== 1))
    fail('Each entry of subject_ordered must be a dict with exactly one key');
  return ordered.flatMap(fieldsIn);
}

function fieldsIn(dict: Readonly<Record<string, Plain>>): NameField[] {
  return Object.entries(dict).flatMap(([attribute, values]) =>
    (Array.isArray(values) ? (values as Plain[]) : [values]).map((value): NameField => {
      if (typeof value !== 'string' || value === '') fail(`The subject's ${attribute} must be text that is not empty`);
      return [attribute, value];
    }),
  );
}

export function alternativeNamesOf(args: RequestArgs): readonly string[] | undefined {
  const { subject_alt_name: given, use_common_name_for_san } = args;
  const common = subjectFields(args).find(([attribute]) => attribute === 'CN' || attribute === 'commonName');
  return !given?.length && use_common_name_for_san && common ? [`DNS:${common[1]}`] : given;
}

/** All but the key's identifier. */
export function requestedBy(args: RequestArgs): { subject: Name; extensions: Extension[] } {
  const { key_usage, extended_key_usage, basic_constraints } = args;
  const { name_constraints_permitted: permitted, name_constraints_excluded: excluded } = args;
  const names = alternativeNamesOf(args);
  const values = [
    ['subject_alt_name', names?.length && alternativeNames(names)],
    ['key_usage', key_usage?.length && keyUsage(key_usage)],
    ['extended_key_usage', extended_key_usage?.length && extendedKeyUsage(extended_key_usage)],
    ['basic_constraints', basic_constraints?.length && basicConstraints(basic_constraints)],
    ['ocsp_must_staple', args.ocsp_must_staple && mustStaple()],
    ['name_constraints', permitted.length + excluded.length && nameConstraints(permitted, excluded)],
  ] as const;
  return {
    subject: nameOf(subjectFields(args)),
    extensions: values.flatMap(([name, value]) => (value ? [{ name, value, critical: args[`${name}_critical`] }] : [])),
  };
}
