- name: Ask the API server for its version
  run_once: true
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command:
    argv: "{{ kube_kubectl + ['get', '--raw=/version', '--request-timeout=30s'] }}"
  register: kube_server
  changed_when: false
  check_mode: false

- name: Check the API server's version
  run_once: true
  vars:
    kube_server_version: "{{ (kube_server.stdout | from_json).gitVersion }}"
  ansible.builtin.assert:
    that: kube_server_version is match(kube_version | regex_escape ~ '($|[-+])')
    fail_msg: >-
      The cluster runs {{ kube_server_version }}, but kubernetes_version is {{ kube_version }}.
      Only upgrade.yml changes a cluster's version.
    quiet: true
