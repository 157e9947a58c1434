// Passwords and vaults.
import { RunnerError } from '../../errors/error.ts';
import { decodeText } from '../../text/encodings.ts';
import { Bytes } from '../../values/bytes.ts';
import { truthy } from '../../values/compare.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { findSecrets, replaceRanges } from '../../values/secret-set.ts';
import { collectedSecrets } from '../../values/secrets.ts';
import type { Value } from '../../values/value.ts';
import { decrypt, encrypt, isVault, parseEnvelope } from '../../vault/cipher.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectText, optionalCount, optionalText } from '../python/expect.ts';
import { asText } from '../python/objects.ts';
import { hashPassword } from './crypt.ts';
import { type Filters, REQUIRED, withArguments } from './define.ts';
import { bytesOf } from './encoding.ts';

const SHORTEST_DECLARED = 4;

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

  register_secret: withArguments({ validation_action: 'error' }, (input, args, context) => {
    const action = expectChoice('validation_action', args.validation_action, ['error', 'warn', 'ignore']);
    const text = asText(input);
    if (text !== undefined && text.trim().length >= SHORTEST_DECLARED) context.environment.secrets.declare(text);
    else if (action !== 'ignore') {
      const message = `only a text of at least ${SHORTEST_DECLARED} characters can be registered as a secret`;
      if (action === 'error') throw valueError(message, 'Add "| string", or "validation_action=\'ignore\'".');
      context.warn('not-a-secret', message, 'It is shown as it is.');
    }
    return input;
  }),

  mask_secrets: withArguments({ mask_placeholder: '$REDACTED$' }, (input, args, { environment }) => {
    const [text, placeholder] = [expectText(input), expectText(args.mask_placeholder)];
    return replaceRanges(text, findSecrets(text, environment.secrets.texts, collectedSecrets()), () => placeholder);
  }),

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
