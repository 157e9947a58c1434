- name: Check that the whole control plane was surveyed
  ansible.builtin.assert:
    that: groups.control_plane is subset(ansible_play_hosts)
    fail_msg: Every control-plane node must be in the run, since any of them may hold the cluster. Leave out --limit.
    quiet: true

- name: Check that no failed attempt is in the way
  ansible.builtin.assert:
    that: not kube_member.is_unfinished or kube_reset_unfinished | bool
    fail_msg: >-
      kubeadm has failed here before. Give -e kube_reset_unfinished=true to erase this node's Kubernetes state and start it over.
      If you have mended it by hand, delete {{ kube_unfinished }}.
    quiet: true

- name: Check that no second cluster would be founded
  ansible.builtin.assert:
    that: kube_control_members | length > 0 or not kube_member.has_joined
    fail_msg: >-
      This node belongs to a cluster, but no host of control_plane does. Restore the control plane,
      or run "kubeadm reset" here to have the node join a new cluster.
    quiet: true

- name: Check that the version is that of the finalized file
  vars:
    kube_recorded: "{{ services.packages | default(cluster_packages) | default({}) | to_json | regex_findall('kubeadm[=-]([0-9.]+)-') }}"
  ansible.builtin.assert:
    that: kube_recorded is subset([kube_version[1:]])
    fail_msg: The packages name Kubernetes {{ kube_recorded | join(', ') }}, but kubernetes_version is {{ kube_version }}.
    quiet: true

- name: Compare with the cluster that exists
  when: kube_control_members | length > 0
  ansible.builtin.import_tasks: server-version.yml
