dependencies:
  - { role: base, base_packages: [rsyslog, logrotate] }
