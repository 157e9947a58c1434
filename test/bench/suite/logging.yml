- hosts: all
  become: true
  vars:
    logging_programs:
      - { name: shop, keep: 30 }
      - { name: worker, keep: 7, period: weekly }
      - { name: billing, keep: 90, after: systemctl kill -s HUP rsyslog }
  roles: [logging]
