kube_node_name: "{{ inventory_hostname }}"
kube_node_address: "{{ ansible_facts.default_ipv4.address | default('') }}"
kube_pod_subnet: 10.244.0.0/16
kube_service_subnet: 10.96.0.0/12
kube_image_repository: registry.k8s.io
kube_cluster_configuration: {}
kube_kubelet_configuration: {}
kube_ignore_preflight_errors: []
kube_wait_timeout: 300
kube_reset_unfinished: false
kube_remove_unreachable: false
cluster_leaving: []
