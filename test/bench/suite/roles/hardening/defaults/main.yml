hardening_parts: [packages, logins, permissions, kernel]
hardening_unwanted_packages: [telnetd, rsh-server, xinetd, nis, tftpd]
hardening_unwanted_services: [avahi-daemon, cups, rpcbind]
hardening_login_defs: { UMASK: "027", PASS_MAX_DAYS: 180, PASS_MIN_DAYS: 1, LOGIN_RETRIES: 3, ENCRYPT_METHOD: SHA512 }
hardening_password_rules: { minlen: 14, minclass: 3, maxrepeat: 3, dictcheck: 0 }
hardening_remembered_passwords: 5
hardening_unwanted_filesystems: [cramfs, freevxfs, hfs, hfsplus, jffs2, udf, vfat]
hardening_sysctl:
  kernel.kptr_restrict: 2
  kernel.dmesg_restrict: 1
  fs.protected_hardlinks: 1
  fs.protected_symlinks: 1
  fs.suid_dumpable: 0
  net.ipv4.tcp_syncookies: 1
  net.ipv4.conf.all.accept_redirects: 0
  net.ipv4.conf.all.send_redirects: 0
  net.ipv4.conf.all.accept_source_route: 0
  net.ipv4.icmp_echo_ignore_broadcasts: 1
hardening_extra_sysctl: {}
hardening_setuid_unwanted: [/usr/bin/chfn, /usr/bin/chsh, /usr/bin/rcp, /usr/bin/rlogin, /usr/bin/newgrp]
hardening_audit: false
hardening_boot_password: ""
