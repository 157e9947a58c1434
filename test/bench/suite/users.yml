- hosts: all
  become: true
  vars:
    users_groups: [{ name: operators, gid: 2000, sudo: true }, { name: developers, gid: 2001 }, { name: interns, state: absent }]
    users_accounts:
      - name: amara
        uid: 2101
        comment: Amara O.
        groups: [operators, developers]
        password: first-day-password
        public_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB amara@laptop"]
      - name: bo
        uid: 2102
        groups: [developers]
        profile: { EDITOR: vi, PAGER: less }
        public_keys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC bo@laptop
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAMDAwMDAwMDAwMDAwMDAwMDAwMDAwMDAwMDAwMDAwMD bo@desk
      - { name: courier, uid: 2103, shell: /bin/sh, commands: [/usr/bin/systemctl reload nginx] }
    users_departed: [carl, dina]
  roles: [users]
