kube_node_name: "{{ inventory_hostname }}"
kube_upgrade_nodes: []
kube_upgrade_force: false
kube_upgrade_on_query_failure: fail
kube_upgrade_state_file: /etc/kubernetes/nodes-k8s-versions.txt
kube_upgrade_kubectl: kubectl
kube_upgrade_kubeconfig: /etc/kubernetes/admin.conf
kube_upgrade_request_timeout: 10
kube_upgrade_query_timeout: 120
kube_upgrade_drain_timeout: 600
kube_upgrade_wait_timeout: 300
kube_upgrade_disable_eviction: false
kube_upgrade_pull_images: true
kube_upgrade_check_health: true
kube_upgrade_backup: true
kube_upgrade_apply_args: []
