- hosts: all
  become: true
  vars:
    sshd_matches: [{ condition: Group uploads, options: { ForceCommand: internal-sftp, AllowTcpForwarding: false } }]
  roles: [sshd, fail2ban]
