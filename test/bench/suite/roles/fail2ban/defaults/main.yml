fail2ban_trusted: [127.0.0.1/8, 10.0.0.0/8]
fail2ban_jails: { sshd: { maxretry: 4, bantime: 1h, backend: systemd } }
fail2ban_filters: []
