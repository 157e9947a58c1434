// Requests and certificates in files. Only their own block leaves the host, since the file may hold a private key too.
import { sh, type Reader } from 'playbook-runner';
import { parseCertificate, type Certificate } from '../x509/certificate.ts';
import { MalformedError } from '../x509/der.ts';
import { parseRequest, type Request } from '../x509/request.ts';
import type { Format } from './input.ts';
import type { Source } from './program.ts';

function pemFormat<Value>(name: string, parse: (der: Buffer) => Value): Format<Value> {
  const block = new RegExp(`-----BEGIN (?:NEW |X509 )?${name}-----([^-]*)-----END `);
  const textOf = async (host: Reader, source: Source): Promise<string> => {
    if ('text' in source) return source.text;
    const range = `/-----BEGIN .*${name}-----/,/-----END /p`;
    return (await host.query(sh`sed -n ${range} <${source.path}`, { reads: [] })).stdout;
  };
  return {
    name,
    async read(host, source) {
      const encoded = block.exec(await textOf(host, source))?.[1];
      try {
        return encoded === undefined ? undefined : parse(Buffer.from(encoded, 'base64'));
      } catch (error) {
        if (error instanceof MalformedError) return undefined;
        throw error;
      }
    },
  };
}

export const REQUEST: Format<Request> = pemFormat('CERTIFICATE REQUEST', parseRequest);
export const CERTIFICATE: Format<Certificate> = pemFormat('CERTIFICATE', parseCertificate);
