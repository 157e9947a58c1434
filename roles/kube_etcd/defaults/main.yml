kube_etcd_backup_folder: /var/backups/etcd
