- name: Install nginx
  dnf: { name: "{{ nginx_packages }}" }
