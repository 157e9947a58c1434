- name: Index the aliases
  ansible.builtin.command: newaliases

- name: Index the maps
  ansible.builtin.command: postmap /etc/postfix/{{ item }}
  loop: "{{ mail_maps | list }}"

- name: Reload Postfix
  ansible.builtin.service: { name: postfix, state: restarted }
