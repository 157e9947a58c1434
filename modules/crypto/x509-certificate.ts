import { randomBytes } from 'node:crypto';
import { defineModule, fail, sh, Unsupported, type Fields, type Reader } from 'playbook-runner';
import { certificateArgs, checkArguments, settingsOf, type CertificateArgs } from './certificate-arguments.ts';
import { certificateFor, mismatchOf, requireValidity, type Occasion, type Parties } from './issuing.ts';
import { readInput, unknownAfter, type Input } from './shared/input.ts';
import { keyComplaint, keyFormat, requireSigning, signingScript, type Key } from './shared/openssl.ts';
import { contentField, isGuesswork, planKept, planReplacement, readOutput } from './shared/output.ts';
import { requireFolder, type OutputFile } from './shared/output.ts';
import { CERTIFICATE, REQUEST } from './shared/pem.ts';
import { unlessPlanned } from './shared/planned.ts';
import { NOT_YET_KNOWN } from './shared/program.ts';
import { encodeCertificate, type Certificate } from './x509/certificate.ts';
import { textOfName } from './x509/names.ts';
import { describeRequest, type Request } from './x509/request.ts';
import { isSameKey, signatureAlgorithm } from './x509/signature.ts';
import { formatTime } from './x509/time.ts';

interface Inputs {
  readonly request: Input<Request> | undefined;
  readonly ownKey: Input<Key> | undefined;
  readonly authority: Input<Certificate> | undefined;
  readonly authorityKey: Input<Key> | undefined;
}

export default defineModule({
  name: 'x509_certificate',
  summary: "Make a self-signed certificate, or one from your own CA, signed by the host's openssl.",
  args: certificateArgs,
  exclusive: [
    ['csr_path', 'csr_content'],
    ['privatekey_path', 'privatekey_content'],
    ['ownca_path', 'ownca_content'],
    ['ownca_privatekey_path', 'ownca_privatekey_content'],
  ],
  returns: {
    filename: 'The file. privatekey, csr, ca_cert and ca_privatekey are the paths that were given.',
    notBefore: 'When it starts, such as 20300101120000Z.',
    notAfter: 'When it ends.',
    serial_number: 'Its serial number.',
    certificate: 'With return_content, the certificate.',
  },
  notes: [
    'A certificate is replaced if its key, subject, extensions or signer differ. As in Ansible, one that has expired is kept.',
  ],
  example: `- x509_certificate:
    path: /etc/ssl/certs/web.crt
    provider: selfsigned
    csr_path: /etc/ssl/web.csr
    privatekey_path: /etc/ssl/private/web.key
    selfsigned_not_after: +365d`,
  async read(args, host) {
    if (args.state === 'absent') return { old: await readOutput<Certificate>(host, args, undefined) };
    checkArguments(args);
    const [old, inputs, occasion] = await Promise.all([
      readOutput(host, args, CERTIFICATE),
      readInputs(args, host),
      readOccasion(host),
    ]);
    const request = inputs.request?.value;
    if (request && !request.isSignedBy(request.publicKey)) throw new Unsupported('a request with a wrong signature');
    await requireSigning(host, inputs.authorityKey ?? inputs.ownKey);
    isGuesswork(host, old, args.force, Object.values(inputs));
    return { old, issue: { inputs, occasion } };
  },
  plan(args, { old, issue }) {
    const fields = (output: OutputFile<Certificate>): Fields => fieldsOf(args, output);
    if (!issue) return { changes: planKept(args, old), result: fields(old) };
    requireFolder(old);
    const { inputs, occasion } = issue;
    const { digest, notBefore, notAfter } = settingsOf(args);
    const common = { format: CERTIFICATE, fields, before: old.value && describe(old.value) };
    const validity = { not_before: notBefore, not_after: notAfter };
    if (unknownAfter(Object.values(inputs)))
      return planReplacement(args, old, { ...common, script: NOT_YET_KNOWN, after: validity, leaves: undefined });

    const parties = partiesOf(args, inputs, old.value !== undefined && !args.force);
    const wanted = certificateFor(args, parties, occasion);
    const mismatch = old.value && mismatchOf(args, parties, old.value, wanted);
    if (old.value && !mismatch) return { changes: planKept(args, old), result: fields(old) };
    requireValidity(wanted);
    const key = inputs.authorityKey ?? inputs.ownKey!;
    const passphrase = inputs.authorityKey ? args.ownca_privatekey_passphrase : args.privatekey_passphrase;
    const body = encodeCertificate(wanted, signatureAlgorithm(key.value!.type, digest));
    const plan = planReplacement(args, old, {
      ...common,
      script: signingScript(CERTIFICATE.name, body, { key, passphrase, digest, scratch: old.scratch }),
      before: common.before && { ...common.before, mismatch },
      after: { ...describe(wanted), ...validity },
      leaves: wanted,
    });
    return { ...plan, result: { ...plan.result, ...validityFields(wanted, undefined) } };
  },
});

async function readInputs(args: CertificateArgs, host: Reader): Promise<Inputs> {
  const hasAuthority = args.provider === 'ownca';
  const authorityFormat = keyFormat(args.ownca_privatekey_passphrase);
  const [request, ownKey, authority, authorityKey] = await Promise.all([
    readInput(host, args.csr_path, args.csr_content, REQUEST),
    readInput(host, args.privatekey_path, args.privatekey_content, keyFormat(args.privatekey_passphrase)),
    hasAuthority ? readInput(host, args.ownca_path, args.ownca_content, CERTIFICATE) : undefined,
    hasAuthority
      ? readInput(host, args.ownca_privatekey_path, args.ownca_privatekey_content, authorityFormat)
      : undefined,
  ]);
  return { request, ownKey, authority, authorityKey };
}

/** The host's clock counts, or a certificate could start in that host's future. */
async function readOccasion(host: Reader): Promise<Occasion> {
  const { stdout } = await host.query(sh`date +%s`, { reads: [] });
  // A serial number is positive, and has at most 20 bytes.
  return { now: Number(stdout), serialNumber: BigInt(`0x${randomBytes(20).toString('hex')}`) >> 1n };
}

/** A CA needs the certificate's own key only to compare it with that of an old certificate. */
function partiesOf(args: CertificateArgs, inputs: Inputs, isCompared: boolean): Parties {
  const { request, ownKey, authority, authorityKey } = inputs;
  requireValue(request, args.csr_path, 'certificate signing request');
  requireValue(authority, args.ownca_path, 'CA certificate');
  if (ownKey && !ownKey.value && (!authority || isCompared)) fail(keyComplaint(ownKey, args.privatekey_path));
  if (authorityKey && !authorityKey.value)
    fail(keyComplaint(authorityKey, args.ownca_privatekey_path, 'CA private key'));
  if (authority && !isSameKey(authority.value!.publicKey, authorityKey!.value!.publicKey))
    fail('The CA private key is not the one that its certificate names');
  return { request: request?.value, ownKey: ownKey?.value?.publicKey, authority: authority?.value };
}

function requireValue(input: Input<unknown> | undefined, path: string | undefined, role: string): void {
  if (!input || input.value) return;
  fail(
    input.exists
      ? `The ${role} ${path ?? 'that was given'} is not valid PEM`
      : `The ${role} file ${path} does not exist`,
  );
}

function describe(certificate: Certificate): Fields {
  const { issuer, notBefore, notAfter } = certificate;
  const validity = { not_before: formatTime(notBefore), not_after: formatTime(notAfter) };
  return { ...describeRequest(certificate), issuer: textOfName(issuer), ...validity };
}

function validityFields(certificate: Certificate | undefined, plannedBy: string | undefined): Fields {
  return {
    notBefore: unlessPlanned(plannedBy, certificate && formatTime(certificate.notBefore)),
    notAfter: unlessPlanned(plannedBy, certificate && formatTime(certificate.notAfter)),
    serial_number: unlessPlanned(plannedBy, certificate?.serialNumber),
  };
}

function fieldsOf(args: CertificateArgs, output: OutputFile<Certificate>): Fields {
  const paths = { filename: args.path, privatekey: args.privatekey_path ?? null, csr: args.csr_path ?? null };
  const always = { ...paths, certificate: contentField(args, output) };
  if (args.state === 'absent') return always;
  const authority = { ca_cert: args.ownca_path ?? null, ca_privatekey: args.ownca_privatekey_path ?? null };
  return { ...always, ...(args.provider === 'ownca' && authority), ...validityFields(output.value, output.plannedBy) };
}
