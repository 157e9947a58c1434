import { arg, defineModule, fail, type ArgsOf, type Fields } from 'playbook-runner';
import { alternativeNamesOf, requestArgs, requestedBy, subjectFields } from './csr-arguments.ts';
import { readInput } from './shared/input.ts';
import { privateKeyArgs } from './shared/key-arguments.ts';
import { keyComplaint, keyFormat, requireSigning, signingScript } from './shared/openssl.ts';
import { contentField, isGuesswork, pemArgs, planKept, planReplacement, readOutput } from './shared/output.ts';
import { requireFolder, type OutputFile } from './shared/output.ts';
import { REQUEST } from './shared/pem.ts';
import { NOT_YET_KNOWN } from './shared/program.ts';
import { areAlike, isKnown, subjectKeyIdentifier } from './x509/extensions.ts';
import { describeRequest, encodeRequest, type Request } from './x509/request.ts';
import { DIGESTS, isSameKey } from './x509/signature.ts';

const specs = {
  ...pemArgs,
  ...privateKeyArgs,
  digest: arg.choice(DIGESTS, { default: 'sha256', doc: 'For the signature of a new request.' }),
  version: arg.int({ default: 1, doc: 'Only 1 exists.' }),
  ...requestArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'openssl_csr',
  summary: "Make a certificate signing request, signed by the host's openssl.",
  args: specs,
  exclusive: [
    ['privatekey_path', 'privatekey_content'],
    ['subject', 'subject_ordered'],
  ],
  returns: {
    filename: 'The file. privatekey, subject, subjectAltName, keyUsage and their kin repeat the arguments.',
    csr: 'With return_content, the request.',
  },
  notes: ['A request is replaced if its key, subject or extensions differ. Their order and its digest do not count.'],
  example: `- openssl_csr:
    path: /etc/ssl/web.csr
    privatekey_path: /etc/ssl/private/web.key
    common_name: example.com
    subject_alt_name: ["DNS:example.com", "DNS:www.example.com"]`,
  async read(args, host) {
    if (args.version !== 1) fail('version must be 1');
    if (args.state === 'absent') return { old: await readOutput<Request>(host, args, undefined) };
    const requested = requestedBy(args);
    const [old, key] = await Promise.all([
      readOutput(host, args, REQUEST),
      readInput(host, args.privatekey_path, args.privatekey_content, keyFormat(args.privatekey_passphrase)),
    ]);
    if (!key) fail('One of privatekey_path and privatekey_content is required');
    await requireSigning(host, key);
    return { old, inputs: { requested, key, isGuess: isGuesswork(host, old, args.force, [key]) } };
  },
  plan(args, { old, inputs }) {
    requireFolder(old);
    const fields = (output: OutputFile<Request>): Fields => fieldsOf(args, output);
    if (!inputs) return { changes: planKept(args, old), result: fields(old) };
    const { requested, key, isGuess } = inputs;
    const complaint = key.value || isGuess ? undefined : keyComplaint(key, args.privatekey_path);
    if (complaint && old.value && !args.force) fail(complaint);
    const publicKey = key.value?.publicKey;
    const wanted: Request | undefined = publicKey && {
      subject: requested.subject,
      publicKey,
      extensions: [
        ...requested.extensions,
        ...(args.create_subject_key_identifier ? [subjectKeyIdentifier(publicKey)] : []),
      ],
      isSignedBy: (other) => isSameKey(publicKey, other),
    };
    const mismatch = old.value && wanted && mismatchOf(args, old.value, wanted);
    if (old.value && wanted && !mismatch) return { changes: planKept(args, old), result: fields(old) };
    const signer = { key, passphrase: args.privatekey_passphrase, digest: args.digest, scratch: old.scratch };
    const plan = planReplacement(args, old, {
      script: wanted ? signingScript(REQUEST.name, encodeRequest(wanted), signer) : NOT_YET_KNOWN,
      before: old.value && { ...describeRequest(old.value), mismatch },
      after: describeRequest(wanted ?? requested),
      format: REQUEST,
      leaves: wanted,
      fields,
    });
    // Check mode passes over a missing key, which an earlier task may have been meant to make.
    return { ...plan, problem: complaint ? { message: complaint } : undefined };
  },
});

function mismatchOf({ force, subject_ordered }: Args, old: Request, wanted: Request): string | undefined {
  const spell = ({ subject: { parts } }: Request): string =>
    JSON.stringify(subject_ordered?.length ? parts : [...new Set(parts)].sort());
  if (force) return 'force is set';
  if (!isSameKey(old.publicKey, wanted.publicKey)) return 'it is for another key';
  if (!old.isSignedBy(old.publicKey)) return 'its signature is wrong';
  if (spell(old) !== spell(wanted)) return 'its subject differs';
  return areAlike(old.extensions.filter(isKnown), wanted.extensions) ? undefined : 'its extensions differ';
}

function fieldsOf(args: Args, output: OutputFile<Request>): Fields {
  return {
    filename: args.path,
    privatekey: args.privatekey_path ?? null,
    subject: subjectFields(args),
    subjectAltName: alternativeNamesOf(args) ?? null,
    keyUsage: args.key_usage ?? null,
    extendedKeyUsage: args.extended_key_usage ?? null,
    basicConstraints: args.basic_constraints ?? null,
    ocspMustStaple: args.ocsp_must_staple,
    name_constraints_permitted: args.name_constraints_permitted,
    name_constraints_excluded: args.name_constraints_excluded,
    csr: contentField(args, output),
  };
}
