sshd_packages: [openssh-server, openssh-client]
sshd_service: ssh
