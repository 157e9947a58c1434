- hosts: all
  become: true
  vars:
    mail_aliases: { root: operator, webmaster: root, abuse: root }
    mail_maps:
      virtual: { sales@example.test: root, help@example.test: root }
      sender_canonical: { root: servers@example.test }
  roles: [mail]
