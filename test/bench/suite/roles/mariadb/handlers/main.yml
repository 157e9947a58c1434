- name: Restart MariaDB
  ansible.builtin.service: { name: mariadb, state: restarted }
