kube_number: "{{ kubernetes_version | regex_replace('^v', '') }}"
kube_minor: v{{ kube_number.split('.')[:2] | join('.') }}
kube_uses_apt: "{{ ansible_facts.pkg_mgr == 'apt' }}"
kube_package_entries: >-
  {{ kube_packages | product(['=' ~ kube_number ~ '-*' if kube_uses_apt else '-' ~ kube_number]) | map('join') | list }}
kube_source_folder: "{{ '/etc/apt/sources.list.d' if kube_uses_apt else '/etc/yum.repos.d' }}"
kube_source: "{{ kube_source_folder }}/runner-kubernetes-{{ kube_minor }}.{{ 'sources' if kube_uses_apt else 'repo' }}"
