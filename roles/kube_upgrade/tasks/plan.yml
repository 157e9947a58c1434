- name: Note each host's node name
  ansible.builtin.set_fact:
    kube_upgrade_node: "{{ kube_node_name }}"

- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Check that no two hosts have the same node name
  run_once: true
  ansible.builtin.assert:
    that: kube_upgrade_names | unique | length == kube_upgrade_names | length
    fail_msg: "kube_node_name must differ from host to host: {{ kube_upgrade_names | join(', ') }}"
    quiet: true

# Nothing is saved until the checks have passed, so a mistyped version leaves no state file behind.
- name: Find the pending nodes
  run_once: true
  delegate_to: "{{ kube_upgrade_first }}"
  kube_upgrade_state: &pending
    version: "{{ kube_upgrade_version }}"
    upgrade_nodes: "{{ kube_upgrade_nodes }}"
    force: "{{ kube_upgrade_force }}"
    on_query_failure: "{{ kube_upgrade_on_query_failure }}"
    all_nodes: "{{ kube_upgrade_names }}"
    path: "{{ kube_upgrade_state_file }}"
    kubectl: "{{ kube_upgrade_kubectl }}"
    kubeconfig: "{{ kube_upgrade_kubeconfig }}"
    request_timeout: "{{ kube_upgrade_request_timeout }}"
    query_timeout: "{{ kube_upgrade_query_timeout }}"
  register: kube_upgrade_plan
  check_mode: true
  changed_when: false

- name: Check the cluster
  run_once: true
  ansible.builtin.import_tasks: check.yml

- name: Check the packages
  when: kube_upgrade_node in kube_upgrade_plan.pending
  ansible.builtin.import_tasks: packages.yml

- name: Back up etcd
  when: kube_upgrade_backup | bool and kube_upgrade_begins and inventory_hostname == kube_upgrade_first
  ansible.builtin.include_role:
    name: kube_etcd
    tasks_from: backup

- name: Save the list of pending nodes
  run_once: true
  delegate_to: "{{ kube_upgrade_first }}"
  kube_upgrade_state: *pending

- name: Prepare the pending nodes
  when: kube_upgrade_node in kube_upgrade_plan.pending
  ansible.builtin.import_tasks: images.yml
