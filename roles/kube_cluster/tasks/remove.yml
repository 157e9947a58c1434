- name: Find the node in the cluster
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command:
    argv: "{{ kube_kubectl + ['get', 'node', kube_node_name, '--ignore-not-found', '--output=name'] }}"
  register: kube_found
  changed_when: false
  check_mode: false

- name: Check that the node is known by this name
  ansible.builtin.assert:
    that: kube_found.stdout | length > 0 or not kube_member.has_joined | default(false)
    fail_msg: The cluster has no node {{ kube_node_name }}, so this host cannot be drained. Set kube_node_name.
    quiet: true

- name: Drain the node
  when: kube_found.stdout | length > 0 and kube_member is defined
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command:
    argv: >-
      {{ kube_kubectl + ['drain', kube_node_name, '--force', '--ignore-daemonsets', '--delete-emptydir-data']
         + ['--timeout=' ~ kube_wait_timeout ~ 's'] }}

# `kubeadm reset` tries this too, but only warns if it fails.
- name: Take the node out of etcd
  when: "'control_plane' in group_names"
  ansible.builtin.include_role:
    name: kube_etcd
    tasks_from: remove
    apply:
      delegate_to: "{{ kube_first }}"
  vars:
    kube_etcd_member: "{{ kube_node_name }}"

- name: Reset the node
  when: kube_member.has_joined | default(false) or kube_member.is_unfinished | default(false)
  block:
    - name: Erase its Kubernetes state
      ansible.builtin.command: kubeadm reset --force --skip-phases=remove-etcd-member

    - name: Erase what kubeadm leaves
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ [kube_unfinished] + (['/var/lib/etcd/member'] if 'control_plane' in group_names else []) }}"

    - name: Stop the kubelet
      ansible.builtin.service:
        name: kubelet
        state: stopped
        enabled: false

- name: Delete the node from the cluster
  when: kube_found.stdout | length > 0
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command:
    argv: "{{ kube_kubectl + ['delete', 'node', kube_node_name] }}"
