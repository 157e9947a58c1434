# What has no case, and why.
module modprobe: Ansible's fails on a kernel without /proc/modules, and lab hosts share the machine's
module dnf5: Debian 12 has no dnf5
module openssl_certificate: it is another name of x509_certificate
module agnosticd_odcr: Ansible has none
module audit: Ansible has none
module kube_upgrade_state: Ansible has none
module packages: Ansible has none
filter register_secret: ansible-core 2.20 has none
filter mask_secrets: ansible-core 2.20 has none
