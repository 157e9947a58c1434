# Virtual machines whose SSH ports are forwarded to this one. Put your own addresses in their place.
cluster:
  vars:
    ansible_host: 127.0.0.1
    ansible_user: deploy
    kubernetes_version: v1.34.3

    # A `services.packages` section, as KubeMarine has it.
    cluster_packages:
      install: [jq]

    # These must be versions that your repositories offer.
    cluster_packages_recommended_versions:
      containerd:
        v1.34: { debian: 2.2.*, rhel8: 1.6*, rhel9: 1.7*, rhel10: 1.7* }
      haproxy:
        default: { debian: 2.*, rhel8: 1.8*, rhel9: 2.4*, rhel10: 3.0* }
      keepalived:
        default: { debian: "1:2.*", rhel8: 2.1*, rhel9: 2.2*, rhel10: 2.2* }

  children:
    # The first of these runs kubectl and keeps an upgrade's progress.
    control_plane:
      hosts:
        cp-1: { ansible_port: 2201 }
    worker:
      hosts:
        worker-1: { ansible_port: 2211 }
        worker-2: { ansible_port: 2212 }
    balancer:
      hosts:
        balancer-1: { ansible_port: 2221 }
