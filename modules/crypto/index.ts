const certificate = { load: () => import('./x509-certificate.ts'), partial: true } as const;

export const crypto = {
  'community.crypto.openssh_keypair': { load: () => import('./openssh-keypair.ts'), partial: true },
  'community.crypto.openssl_privatekey': { load: () => import('./openssl-privatekey.ts'), partial: true },
  'community.crypto.openssl_csr': { load: () => import('./openssl-csr.ts'), partial: true },
  'community.crypto.x509_certificate': certificate,
  // The collection has dropped this name, but ansible-core still redirects it.
  'ansible.builtin.openssl_certificate': certificate,
  'community.general.htpasswd': { load: () => import('./htpasswd.ts'), partial: true },
} as const;
