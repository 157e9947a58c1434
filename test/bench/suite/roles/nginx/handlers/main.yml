- name: Check the configuration
  command: nginx -t
  changed_when: false
  listen: Reload nginx

- name: Signal nginx
  service: { name: nginx, state: reloaded }
  listen: Reload nginx
