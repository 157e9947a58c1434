import { arg } from 'playbook-runner';

/** How a request or a certificate names its private key. */
export const privateKeyArgs = {
  privatekey_path: arg.path({ doc: 'The private key, on the host.' }),
  privatekey_content: arg.string({ secret: true, doc: 'The private key as text.' }),
  privatekey_passphrase: arg.string({ secret: true, doc: "The private key's passphrase." }),
};
