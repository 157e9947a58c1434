- hosts: all
  become: true
  vars:
    time_zone: Europe/Lisbon
  roles: [time]
