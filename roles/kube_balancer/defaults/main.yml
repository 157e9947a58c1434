kube_balancer_port: 6443
kube_balancer_interface: "{{ ansible_facts.default_ipv4.interface }}"
kube_balancer_router_id: 51
cluster_leaving: []
