- name: Restart containerd
  ansible.builtin.service:
    name: containerd
    state: restarted
