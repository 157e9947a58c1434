- hosts: all
  become: true
  roles: [hardening]
