argument_specs:
  main:
    short_description: Put haproxy before the API servers, and with keepalived share one address among the balancers.
    description: It needs the `survey` of the role kube_cluster to have run on all nodes.
    options:
      cluster_leaving:
        type: list
        elements: str
        description: The hosts that are being removed. remove-node.yml sets it.
      kube_balancer_port:
        type: int
        default: 6443
        description: Where haproxy listens. A balancer that is also a control-plane node needs another.
      kube_balancer_address:
        type: str
        description: The address that the hosts of the group keepalived share. They need it.
      kube_balancer_interface:
        type: str
        description: The interface for that address. The default is that of the default route.
      kube_balancer_router_id:
        type: int
        default: 51
        description: VRRP's number, which no other cluster on the network may have.
