# Leaving one out could upgrade a worker before the control plane.
- name: Check that every pending node has a host
  ansible.builtin.assert:
    that: kube_upgrade_plan.pending | difference(kube_upgrade_names) | length == 0
    fail_msg: >-
      These nodes are pending but have no host in this play:
      {{ kube_upgrade_plan.pending | difference(kube_upgrade_names) | sort | join(', ') }}.
      Add them to the inventory, or set kube_node_name. To upgrade only some, use kube_upgrade_nodes and not --limit.
    quiet: true

- name: Check that no node would be ahead of the control plane
  when: kube_upgrade_plan.source == 'manual'
  vars:
    kube_upgrade_control: >-
      {{ groups.control_plane | map('extract', hostvars) | map(attribute='kube_upgrade_node', default='') | list }}
    # Another control-plane node needs only the first to go before it, and a worker needs them all.
    kube_upgrade_before: >-
      {{ kube_upgrade_control[:1] if kube_upgrade_plan.pending is subset(kube_upgrade_control) else kube_upgrade_control }}
    kube_upgrade_arrived: >-
      {{ kube_upgrade_plan.nodes | dict2items | selectattr('value.version', 'match', kube_upgrade_at_target) | map(attribute='key') | list }}
    kube_upgrade_behind: "{{ kube_upgrade_before | difference(kube_upgrade_plan.pending + kube_upgrade_arrived) }}"
  ansible.builtin.assert:
    that: kube_upgrade_behind | length == 0
    fail_msg: >-
      No node may be newer than the control plane. Upgrade these first, or add them to kube_upgrade_nodes:
      {{ kube_upgrade_behind | select | sort | join(', ') or 'the control-plane nodes that --limit leaves out' }}.
    quiet: true

- name: Check the cluster's health
  when: kube_upgrade_check_health | bool and kube_upgrade_begins
  block:
    - name: Ask the API server whether it is ready
      delegate_to: "{{ kube_upgrade_first }}"
      ansible.builtin.command:
        argv: "{{ kube_upgrade_request_argv + ['get', '--raw=/readyz'] }}"
      changed_when: false
      check_mode: false

    - name: Check that the nodes are Ready
      vars:
        kube_upgrade_unready: >-
          {{ kube_upgrade_plan.nodes | dict2items | selectattr('value.status', 'match', 'NotReady')
             | rejectattr('value.reason', 'eq', 'manual') | map(attribute='key') | list }}
      ansible.builtin.assert:
        that: kube_upgrade_unready | length == 0
        fail_msg: >-
          These nodes are not Ready: {{ kube_upgrade_unready | join(', ') }}.
          Mend or remove them, or set kube_upgrade_check_health to false.
        quiet: true

- name: Check that etcd can be backed up
  when: kube_upgrade_backup | bool and kube_upgrade_begins
  block:
    - name: Look for a local etcd
      delegate_to: "{{ kube_upgrade_first }}"
      ansible.builtin.stat:
        path: /etc/kubernetes/manifests/etcd.yaml
      register: kube_upgrade_etcd

    - name: Check that there is one
      ansible.builtin.assert:
        that: kube_upgrade_etcd.stat.exists
        fail_msg: etcd does not run on the control plane. Back it up yourself, and set kube_upgrade_backup to false.
        quiet: true
