- name: Reload haproxy
  ansible.builtin.service:
    name: haproxy
    state: reloaded

- name: Reload keepalived
  ansible.builtin.service:
    name: keepalived
    state: reloaded
