# A run that continues starts this node over, so every step must be safe to repeat. That rules out handlers.
- name: Wait for a kubeadm that a killed run has left running
  ansible.builtin.command:
    argv: "{{ kube_upgrade_lock_argv + ['true'] }}"
  changed_when: false

# The annotation tells a later run that the cordon is ours, even if that run has no state file.
- name: Cordon the node
  when: not kube_upgrade_plan.nodes[kube_node_name].was_cordoned
  delegate_to: "{{ kube_upgrade_first }}"
  ansible.builtin.command:
    argv: "{{ kube_upgrade_patch_argv + [kube_upgrade_cordon | to_json] }}"
  register: kube_upgrade_cordoned
  until: kube_upgrade_cordoned is succeeded
  retries: "{{ kube_upgrade_api_retries }}"
  delay: 2

- name: Drain the node
  delegate_to: "{{ kube_upgrade_first }}"
  ansible.builtin.command:
    argv: >-
      {{ kube_upgrade_kubectl_argv
         + ['drain', kube_node_name, '--force', '--ignore-daemonsets', '--delete-emptydir-data', '--grace-period=60']
         + ['--timeout=' ~ kube_upgrade_drain_timeout ~ 's']
         + (['--disable-eviction'] if kube_upgrade_disable_eviction | bool else []) }}

- name: Upgrade the control plane
  when: inventory_hostname == kube_upgrade_first
  ansible.builtin.command:
    argv: "{{ kube_upgrade_lock_argv + ['kubeadm', 'upgrade', 'apply', kube_upgrade_version, '--yes'] + kube_upgrade_apply_args }}"

- name: Upgrade the node's configuration
  when: inventory_hostname != kube_upgrade_first
  ansible.builtin.command:
    argv: "{{ kube_upgrade_lock_argv + ['kubeadm', 'upgrade', 'node'] }}"

- name: Move the other packages to their versions for this release
  ansible.builtin.include_role:
    name: cluster_packages
    public: true

- name: Install the new kubelet
  ansible.builtin.include_role:
    name: kube_packages
  vars:
    kube_packages: [kubelet, kubectl]

- name: Restart the container runtime and the kubelet
  when: not ansible_check_mode
  ansible.builtin.systemd:
    name: "{{ item }}"
    state: restarted
    daemon_reload: true
  loop:
    - "{{ cluster_packages_result.associations[cluster_runtime].service_name }}"
    - kubelet

- name: Uncordon the node
  when: not kube_upgrade_plan.nodes[kube_node_name].was_cordoned
  delegate_to: "{{ kube_upgrade_first }}"
  ansible.builtin.command:
    argv: "{{ kube_upgrade_patch_argv + [kube_upgrade_uncordon | to_json] }}"
  register: kube_upgrade_uncordoned
  until: kube_upgrade_uncordoned is succeeded
  retries: "{{ kube_upgrade_api_retries }}"
  delay: 2

- name: Wait for the static pods
  when: "'control_plane' in group_names"
  delegate_to: "{{ kube_upgrade_first }}"
  ansible.builtin.command:
    argv: >-
      {{ kube_upgrade_kubectl_argv
         + ['wait', 'pods', '--namespace=kube-system', '--selector=tier=control-plane', '--for=condition=Ready']
         + ['--field-selector=spec.nodeName=' ~ kube_node_name, '--timeout=' ~ kube_upgrade_wait_timeout ~ 's'] }}
  register: kube_upgrade_pods
  changed_when: false
  # kubectl gives up at once if the API server is away, or the pods are being made anew.
  until: kube_upgrade_pods is succeeded or kube_upgrade_pods.stderr | default('') is search('timed out waiting')
  retries: "{{ kube_upgrade_api_retries }}"
  delay: 2

- name: Strike the node off
  delegate_to: "{{ kube_upgrade_first }}"
  kube_upgrade_state:
    state: done
    node: "{{ kube_node_name }}"
    version: "{{ kube_upgrade_version }}"
    path: "{{ kube_upgrade_state_file }}"
    kubectl: "{{ kube_upgrade_kubectl }}"
    kubeconfig: "{{ kube_upgrade_kubeconfig }}"
    request_timeout: "{{ kube_upgrade_request_timeout }}"
    wait_timeout: "{{ kube_upgrade_wait_timeout }}"
  # The plan may have discarded another upgrade's file, which check mode has left in place.
  when: not ansible_check_mode
