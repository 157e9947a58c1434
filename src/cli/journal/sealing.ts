// A sealed file is a header line in clear, then lines of base64, each a text under AES-256-GCM. The line's number is
// its nonce and the header is part of the key, so lines cannot be changed, reordered or moved to another file unnoticed.
import { createCipheriv, createDecipheriv, hkdfSync } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const TAG_BYTES = 16;

export class Seal {
  private readonly key: Buffer;

  /** `header` must hold something random, so that no two files share a key. */
  constructor(userKey: string, header: string) {
    this.key = Buffer.from(hkdfSync('sha256', userKey, header, 'runner journal', 32));
  }

  close(text: string, line: number): string {
    const cipher = createCipheriv(CIPHER, this.key, nonceOf(line));
    return Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64');
  }

  /** Undefined if the line is damaged, or the key is another. */
  open(sealed: string, line: number): string | undefined {
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.key, nonceOf(line), { authTagLength: TAG_BYTES });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(0, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}

function nonceOf(line: number): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt32BE(line, 8);
  return nonce;
}
