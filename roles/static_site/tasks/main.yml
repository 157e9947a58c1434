- name: Create the folders
  file:
    path: "{{ static_site_root }}/{{ item }}"
    state: directory
    mode: "0755"
  loop: [conf, public]

- name: Write the pages
  template:
    src: page.html.j2
    dest: "{{ static_site_root }}/public/{{ item.key }}.html"
    mode: "0644"
  loop: "{{ static_site_pages | dict2items }}"
  loop_control:
    label: "{{ item.key }}"

- name: Configure the server
  template:
    src: site.conf.j2
    dest: "{{ static_site_root }}/conf/site.conf"
    mode: "0644"
  notify: Reload the server
