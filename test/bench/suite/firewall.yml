- hosts: all
  become: true
  vars:
    firewall_rules:
      - { port: 22, from: [10.0.0.0/8, "fd00::/8"] }
      - { port: 80 }
      - { port: 443 }
      - { port: 9100, from: [10.77.0.254/32] }
      - { port: 51820, protocol: udp }
  roles: [firewall]
