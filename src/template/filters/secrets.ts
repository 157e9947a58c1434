// Passwords and vaults.
import { RunnerError } from '../../errors/error.ts';
import { decodeText } from '../../text/encodings.ts';
import { truthy } from '../../values/compare.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { decrypt, encrypt, isVault, parseEnvelope } from '../../vault/cipher.ts';
import { expectText, optionalCount, optionalText } from '../python/expect.ts';
import { Bytes } from '../python/objects.ts';
import { hashPassword } from './crypt.ts';
import { type Filters, REQUIRED, withArguments } from './define.ts';
import { bytesOf } from './encoding.ts';

function expectBytes(value: Value): Buffer {
  return bytesOf(value instanceof Bytes ? value : expectText(value));
}

export const secretFilters: Filters = {
  password_hash: withArguments(
    { hashtype: 'sha512', salt: null, salt_size: null, rounds: null, ident: null },
    (input, args) =>
      hashPassword(expectText(input), expectText(args.hashtype), {
        salt: truthy(args.salt) ? toText(args.salt) : undefined,
        saltSize: optionalCount(args.salt_size) || undefined,
        rounds: optionalCount(args.rounds) || undefined,
        ident: optionalText(args.ident),
      }),
  ),

  vault: withArguments(
    { secret: REQUIRED, salt: null, vault_id: 'filter_default', wrap_object: false },
    (input, args) => {
      const label = truthy(args.vault_id) && args.vault_id !== 'default' ? expectText(args.vault_id) : undefined;
      const salt = args.salt === null ? undefined : bytesOf(args.salt);
      const envelope = encrypt(expectBytes(input), expectBytes(args.secret), label, salt);
      return truthy(args.wrap_object) ? new Encrypted(envelope, () => toText(input)) : envelope;
    },
  ),

  unvault: withArguments({ secret: REQUIRED, vault_id: 'filter_default' }, (input, { secret }, { environment }) => {
    const text = input instanceof Encrypted ? input.envelope : expectBytes(input).toString();
    if (!isVault(text)) return text;
    const plain = decrypt(parseEnvelope(text), expectBytes(secret));
    if (!plain) throw new RunnerError('vault-password', 'this secret does not open the vault');
    environment.secrets.add(plain.toString());
    return decodeText(plain);
  }),
};
