- name: Reload the server
  command: "{{ static_site_reload_command }}"
