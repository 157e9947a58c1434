kube_version: "{{ kubernetes_version | regex_replace('^v?', 'v') }}"
kube_kubectl: [kubectl, --kubeconfig=/etc/kubernetes/admin.conf]
# This file exists while kubeadm makes the node a member, and stays if that fails.
kube_unfinished: /etc/kubernetes/runner-unfinished
kube_staying: "{{ groups.control_plane | reject('in', cluster_leaving) | list }}"
kube_control_members: >-
  {{ kube_staying | map('extract', hostvars, 'kube_member') | selectattr('has_joined') | map(attribute='host') | list }}
# A new host at the top of the inventory must join the cluster, and not found a second one.
kube_first: "{{ (kube_control_members + kube_staying) | first }}"

kube_balancers: "{{ groups.balancer | default([]) }}"
kube_endpoint: >-
  {{ kube_balancer_address | default(hostvars[(kube_balancers + [kube_first]) | first].kube_member.address) -}}
  :{{ kube_balancer_port | default(6443) if kube_balancers else 6443 }}
kube_registration:
  name: "{{ kube_node_name }}"
  ignorePreflightErrors: "{{ kube_ignore_preflight_errors }}"
  kubeletExtraArgs:
    - { name: node-ip, value: "{{ kube_node_address }}" }
