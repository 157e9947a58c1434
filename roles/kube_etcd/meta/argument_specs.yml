argument_specs:
  backup:
    short_description: Save a snapshot of this control-plane node's etcd, and verify it.
    options:
      kube_etcd_backup_folder:
        type: path
        default: /var/backups/etcd
        description: Where it goes, on the node. It holds the cluster's secrets, so only root can read it.
  remove:
    short_description: Remove a member, through this control-plane node's etcd.
    options:
      kube_etcd_member:
        type: str
        required: true
        description: The member's name, which is its node's.
