- name: Find the repositories of other minor versions
  ansible.builtin.find:
    paths: "{{ [kube_source_folder] + (['/etc/apt/keyrings'] if kube_uses_apt else []) }}"
    patterns: runner-kubernetes-v*
    excludes: runner-kubernetes-{{ kube_minor }}.*
  register: kube_other_sources

- name: Remove them
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ kube_other_sources.files | map(attribute='path') | list }}"
