- hosts: all
  become: true
  roles: [monitoring]
