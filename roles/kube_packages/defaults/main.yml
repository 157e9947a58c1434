kube_repository: https://pkgs.k8s.io/core:/stable:/{{ kube_minor }}
kube_runtime_repository: https://download.docker.com/linux/rhel
kube_packages: [kubeadm, kubelet, kubectl]
