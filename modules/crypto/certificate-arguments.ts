// The arguments of `x509_certificate`, whose two providers have most of theirs under a prefix each.
import { arg, fail, type ArgsOf } from 'playbook-runner';
import { privateKeyArgs } from './shared/key-arguments.ts';
import { pemArgs } from './shared/output.ts';
import { DIGESTS, type Digest } from './x509/signature.ts';

const IDENTIFIER_RULES = ['create_if_not_provided', 'always_create', 'never_create'] as const;

const digest = arg.choice(DIGESTS, { default: 'sha256', doc: 'For the signature of a new certificate.' });
const version = arg.int({ default: 3, doc: 'Only 3 is made.' });
const notBefore = { default: '+0s', doc: "When it starts: from the host's present time, or such as 20300101120000Z." };
const notAfter = { default: '+3650d', doc: 'When it ends.' };
const identifier = arg.choice(IDENTIFIER_RULES, {
  default: 'create_if_not_provided',
  doc: "Whether it gets its key's identifier, if the request has none or in any case.",
});

export const certificateArgs = {
  ...pemArgs,
  provider: arg.choice(['selfsigned', 'ownca'], { requiredIf: { state: 'present' }, doc: 'Who signs it.' }),
  csr_path: arg.path({ doc: 'The request that gives its subject and extensions. ownca needs one.' }),
  csr_content: arg.string({ doc: 'The request as text.' }),
  ...privateKeyArgs,
  ignore_timestamps: arg.bool({ default: true, doc: 'Keep a certificate whose start or end differs.' }),
  selfsigned_digest: digest,
  selfsigned_version: version,
  selfsigned_not_before: arg.string({ ...notBefore, aliases: ['selfsigned_notBefore'] }),
  selfsigned_not_after: arg.string({ ...notAfter, aliases: ['selfsigned_notAfter'] }),
  selfsigned_create_subject_key_identifier: identifier,
  ownca_path: arg.path({ doc: "The CA's certificate, on the host." }),
  ownca_content: arg.string({ doc: "The CA's certificate as text." }),
  ownca_privatekey_path: arg.path({ doc: "The CA's private key, on the host." }),
  ownca_privatekey_content: arg.string({ secret: true, doc: "The CA's private key as text." }),
  ownca_privatekey_passphrase: arg.string({ secret: true, doc: "That key's passphrase." }),
  ownca_digest: digest,
  ownca_version: version,
  ownca_not_before: arg.string(notBefore),
  ownca_not_after: arg.string(notAfter),
  ownca_create_subject_key_identifier: identifier,
  ownca_create_authority_key_identifier: arg.bool({ default: true, doc: "Add the identifier of the CA's key." }),
};

export type CertificateArgs = ArgsOf<typeof certificateArgs>;

export interface ProviderSettings {
  readonly digest: Digest;
  readonly notBefore: string;
  readonly notAfter: string;
  readonly identifierRule: (typeof IDENTIFIER_RULES)[number];
  readonly namesAuthority: boolean;
}

export function settingsOf(args: CertificateArgs): ProviderSettings {
  const provider = args.provider!;
  return {
    digest: args[`${provider}_digest`],
    notBefore: args[`${provider}_not_before`],
    notAfter: args[`${provider}_not_after`],
    identifierRule: args[`${provider}_create_subject_key_identifier`],
    namesAuthority: provider === 'ownca' && args.ownca_create_authority_key_identifier,
  };
}

export function checkArguments(args: CertificateArgs): void {
  if (args.selfsigned_version !== 3 || args.ownca_version !== 3) fail("A certificate's version must be 3");
  const needed =
    args.provider === 'ownca' ? (['csr', 'ownca', 'ownca_privatekey'] as const) : (['privatekey'] as const);
  const missing = needed.find((name) => (args[`${name}_path`] ?? args[`${name}_content`]) === undefined);
  if (missing)
    fail(`One of ${missing}_path and ${missing}_content must be specified for the ${args.provider} provider.`);
}
