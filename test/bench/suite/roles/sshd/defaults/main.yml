sshd_defaults:
  PermitRootLogin: prohibit-password
  PasswordAuthentication: false
  KbdInteractiveAuthentication: false
  X11Forwarding: false
  MaxAuthTries: 4
  ClientAliveInterval: 300
  LogLevel: VERBOSE
  AcceptEnv: [LANG, LC_*]
sshd_options: {}
sshd_matches: []
sshd_revoked_keys: []
sshd_trusted_authorities: []
sshd_smallest_modulus: 2047
