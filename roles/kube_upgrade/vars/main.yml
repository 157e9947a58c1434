kube_upgrade_first: "{{ groups.control_plane | first }}"
kube_upgrade_version: "{{ kubernetes_version | regex_replace('^v?', 'v') }}"
kube_upgrade_at_target: "{{ kube_upgrade_version | regex_escape }}($|[-+])"
kube_upgrade_kubectl_argv: ["{{ kube_upgrade_kubectl }}", "--kubeconfig={{ kube_upgrade_kubeconfig }}"]
kube_upgrade_lock_argv: [flock, /run/runner-kubeadm.lock]
# The API server is away for a while when its own node is upgraded.
kube_upgrade_api_retries: "{{ kube_upgrade_query_timeout | int // 2 }}"

kube_upgrade_names: "{{ ansible_play_hosts | map('extract', hostvars, 'kube_upgrade_node') | list }}"
kube_upgrade_request_argv: "{{ kube_upgrade_kubectl_argv + ['--request-timeout=' ~ kube_upgrade_request_timeout ~ 's'] }}"
kube_upgrade_patch_argv: "{{ kube_upgrade_request_argv + ['patch', 'node', kube_node_name, '--type=merge', '--patch'] }}"
kube_upgrade_cordon:
  metadata: { annotations: { playbook-runner/upgrade-cordon: "{{ kube_upgrade_version }}" } }
  spec: { unschedulable: true }
kube_upgrade_uncordon:
  metadata: { annotations: { playbook-runner/upgrade-cordon: null } }
  spec: { unschedulable: null }
# A run that continues must not need a healthy cluster: the step that failed may be why it is not.
kube_upgrade_begins: "{{ kube_upgrade_plan.pending | length > 0 and kube_upgrade_plan.source in ['cluster', 'manual'] }}"
