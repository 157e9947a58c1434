# Virtual machines whose SSH ports are forwarded to this one. Put your own addresses in their place.
cluster:
  vars:
    ansible_host: 127.0.0.1
    ansible_user: deploy
    kubernetes_version: v1.34.3

    # A `services.packages` section, as KubeMarine has it.
    cluster_packages:
      install: [jq]

    # Without these, any version will do. They must be versions that your repositories offer.
    # cluster_packages_recommended_versions:
    #   containerd:
    #     v1.34: { debian: 1.6.*, rhel9: 1.7* }

    # A file of tasks that installs your network plugin. No node is Ready without one.
    # kube_network_tasks: network.yml

  children:
    # The first of these founds the cluster, runs kubectl and keeps an upgrade's progress.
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
