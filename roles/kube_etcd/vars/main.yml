# etcd's HTTP gateway is used, since etcdctl is only inside its pod.
kube_etcd_url: https://127.0.0.1:2379/v3
kube_etcd_curl: >-
  curl --silent --show-error --fail --noproxy 127.0.0.1 --cacert /etc/kubernetes/pki/etcd/ca.crt
  --cert /etc/kubernetes/pki/etcd/healthcheck-client.crt --key /etc/kubernetes/pki/etcd/healthcheck-client.key
