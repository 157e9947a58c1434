- name: Check that there is a cluster
  ansible.builtin.assert:
    that: kube_member.has_joined or group_names | intersect(['control_plane', 'worker']) | length == 0
    fail_msg: This node has not joined a cluster.
    quiet: true

- name: Check the API server
  ansible.builtin.import_tasks: server-version.yml

- name: Check each API server's health, with that of its etcd
  when: "'control_plane' in group_names"
  ansible.builtin.command:
    argv: "{{ kube_kubectl + ['get', '--raw=/readyz', '--server=https://' ~ kube_node_address ~ ':6443', '--request-timeout=30s'] }}"
  changed_when: false
  check_mode: false

- name: Check that each balancer reaches the API
  when: "'balancer' in group_names"
  ansible.builtin.uri:
    url: https://127.0.0.1:{{ kube_balancer_port | default(6443) }}/readyz
    validate_certs: false
  check_mode: false

- name: Check the nodes
  run_once: true
  vars:
    kube_expected: "{{ groups.control_plane | union(groups.worker | default([])) | map('extract', hostvars, ['kube_member', 'name']) | list }}"
  block:
    - name: List the nodes
      delegate_to: "{{ kube_first }}"
      kube_upgrade_state:
        version: "{{ kube_version }}"
        kubeconfig: /etc/kubernetes/admin.conf
      register: kube_nodes
      check_mode: true
      changed_when: false

    - name: Check that they are Ready, at the version, and those of the inventory
      ansible.builtin.assert:
        that:
          - kube_nodes.pending | length == 0
          - kube_nodes.nodes | list | symmetric_difference(kube_expected) | length == 0
        fail_msg: >-
          Not Ready or not upgraded: {{ kube_nodes.pending | join(', ') or 'none' }}.
          Only in the cluster or only in the inventory: {{ kube_nodes.nodes | list | symmetric_difference(kube_expected) | sort | join(', ') or 'none' }}.
        quiet: true

- name: Check that the API server's certificate lasts for 30 more days
  when: "'control_plane' in group_names"
  ansible.builtin.command: openssl x509 -in /etc/kubernetes/pki/apiserver.crt -noout -checkend 2592000
  changed_when: false
  check_mode: false
