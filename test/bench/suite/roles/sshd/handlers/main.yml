- name: Reload sshd
  ansible.builtin.service: { name: "{{ sshd_service }}", state: reloaded }
