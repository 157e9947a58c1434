dependencies:
  - { role: base, base_packages: [iptables] }
