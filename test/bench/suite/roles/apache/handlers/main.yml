- name: Restart Apache
  ansible.builtin.service:
    name: "{{ apache_service }}"
    state: restarted
