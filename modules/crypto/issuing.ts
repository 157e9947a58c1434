// What certificate a request gets, and whether the one that is there will do.
import type { KeyObject } from 'node:crypto';
import { fail } from 'playbook-runner';
import { settingsOf, type CertificateArgs } from './certificate-arguments.ts';
import type { Certificate } from './x509/certificate.ts';
import { areAlike, authorityKeyIdentifier, subjectKeyIdentifier, type Extension } from './x509/extensions.ts';
import { nameOf, textOfName } from './x509/names.ts';
import type { Request } from './x509/request.ts';
import { isSameKey } from './x509/signature.ts';
import { isRelative, parseTime } from './x509/time.ts';

export interface Parties {
  readonly request: Request | undefined;
  /** The public half of the task's `privatekey`. */
  readonly ownKey: KeyObject | undefined;
  /** Undefined for a self-signed certificate. */
  readonly authority: Certificate | undefined;
}

export interface Occasion {
  /** The host's time, in seconds since 1970. */
  readonly now: number;
  readonly serialNumber: bigint;
}

const isIdentifier = ({ name }: Extension): boolean => name === 'subject_key_identifier';

export function certificateFor(args: CertificateArgs, parties: Parties, { now, serialNumber }: Occasion): Certificate {
  const { request, ownKey, authority } = parties;
  const settings = settingsOf(args);
  const subject = request?.subject ?? nameOf([]);
  const publicKey = authority ? request!.publicKey : ownKey!;
  const extensions = (request?.extensions ?? [])
    .filter((one) => !(isIdentifier(one) && settings.identifierRule === 'always_create'))
    .filter(({ name }) => !(name === 'authority_key_identifier' && settings.namesAuthority));
  if (settings.identifierRule !== 'never_create' && !extensions.some(isIdentifier))
    extensions.push(subjectKeyIdentifier(publicKey));
  if (authority && settings.namesAuthority) {
    const ofAuthority = authority.extensions.find(isIdentifier) ?? subjectKeyIdentifier(authority.publicKey);
    extensions.push(authorityKeyIdentifier(ofAuthority));
  }
  return {
    serialNumber,
    subject,
    issuer: authority?.subject ?? subject,
    notBefore: parseTime(settings.notBefore, `${args.provider}_not_before`, now),
    notAfter: parseTime(settings.notAfter, `${args.provider}_not_after`, now),
    publicKey,
    extensions,
    isSignedBy: (key) => isSameKey(key, authority?.publicKey ?? publicKey),
  };
}

export function requireValidity({ notBefore, notAfter }: Certificate): void {
  if (notAfter < notBefore) fail('The certificate would end before it starts');
}

/** Why the old certificate must be replaced. As in Ansible, its having expired is no reason. */
export function mismatchOf(
  args: CertificateArgs,
  { request, ownKey, authority }: Parties,
  old: Certificate,
  wanted: Certificate,
): string | undefined {
  const { notBefore, notAfter } = settingsOf(args);
  if (args.force) return 'force is set';
  if ([ownKey, request?.publicKey].some((key) => key && !isSameKey(key, old.publicKey))) return 'it is for another key';
  if (textOfName(old.subject) !== textOfName(wanted.subject)) return 'its subject differs';
  if (!old.isSignedBy(authority?.publicKey ?? ownKey!)) return 'another key has signed it';
  if (authority && textOfName(old.issuer) !== textOfName(wanted.issuer)) return 'its issuer differs';
  if (!areAlike(old.extensions, wanted.extensions, true)) return 'its extensions differ';
  if (args.ignore_timestamps) return undefined;
  // A time from now differs on every run, even within one second.
  const isFixed = !isRelative(notBefore) && !isRelative(notAfter);
  const isSame = +old.notBefore === +wanted.notBefore && +old.notAfter === +wanted.notAfter;
  return isFixed && isSame ? undefined : 'its start or end differs';
}
