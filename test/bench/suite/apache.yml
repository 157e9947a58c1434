- hosts: all
  become: true
  vars:
    apache_sites:
      - { name: intranet.example.test, aliases: [wiki.example.test], root: /srv/intranet }
      - { name: files.example.test, root: /srv/files, options: +Indexes }
  roles: [apache]
