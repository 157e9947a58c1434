// OpenSSL's names for object identifiers: the short one, then the long one.
import { Unsupported } from 'playbook-runner';

const NAMES: Readonly<Record<string, readonly string[]>> = {
  '2.5.4.3': ['CN', 'commonName'],
  '2.5.4.4': ['SN', 'surname'],
  '2.5.4.5': ['serialNumber'],
  '2.5.4.6': ['C', 'countryName'],
  '2.5.4.7': ['L', 'localityName'],
  '2.5.4.8': ['ST', 'stateOrProvinceName'],
  '2.5.4.9': ['street', 'streetAddress'],
  '2.5.4.10': ['O', 'organizationName'],
  '2.5.4.11': ['OU', 'organizationalUnitName'],
  '2.5.4.12': ['title'],
  '2.5.4.13': ['description'],
  '2.5.4.15': ['businessCategory'],
  '2.5.4.17': ['postalCode'],
  '2.5.4.42': ['GN', 'givenName'],
  '2.5.4.46': ['dnQualifier'],
  '1.2.840.113549.1.9.1': ['emailAddress'],
  '0.9.2342.19200300.100.1.1': ['UID', 'userId', 'userID'],
  '0.9.2342.19200300.100.1.25': ['DC', 'domainComponent'],
  '1.3.6.1.4.1.311.60.2.1.3': ['jurisdictionC', 'jurisdictionCountryName'],
  '1.3.6.1.5.5.7.3.1': ['serverAuth', 'TLS Web Server Authentication'],
  '1.3.6.1.5.5.7.3.2': ['clientAuth', 'TLS Web Client Authentication'],
  '1.3.6.1.5.5.7.3.3': ['codeSigning', 'Code Signing'],
  '1.3.6.1.5.5.7.3.4': ['emailProtection', 'E-mail Protection'],
  '1.3.6.1.5.5.7.3.8': ['timeStamping', 'Time Stamping'],
  '1.3.6.1.5.5.7.3.9': ['OCSPSigning', 'OCSP Signing'],
  '1.3.6.1.5.5.7.3.17': ['ipsecIKE', 'ipsec Internet Key Exchange'],
  '2.5.29.37.0': ['anyExtendedKeyUsage', 'Any Extended Key Usage'],
};

const DOTTED = /^([01]\.[1-3]?\d|2\.(0|[1-9]\d{0,8}))(\.(0|[1-9]\d{0,8}))*$/;

export function oidNamed(name: string): string {
  const known = Object.keys(NAMES).find((dotted) => NAMES[dotted]!.includes(name));
  if (!known && !DOTTED.test(name)) throw new Unsupported(`the object identifier "${name}"`);
  return known ?? name;
}

export function nameOfOid(dotted: string): string {
  return NAMES[dotted]?.[0] ?? dotted;
}
