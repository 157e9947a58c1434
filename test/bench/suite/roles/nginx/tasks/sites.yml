- name: Remove the default site
  file: { path: "{{ nginx_sites_folder }}/default", state: absent }
  when: not nginx_keep_default_site
  notify: Reload nginx

- name: Create the document roots
  file: { path: "{{ item.root }}", state: directory, owner: "{{ nginx_account }}", mode: "0755" }
  loop: "{{ nginx_sites | selectattr('root', 'defined') | list }}"

- name: Install the TLS settings
  copy:
    dest: /etc/nginx/snippets/tls.conf
    mode: "0644"
    content: |
      ssl_certificate {{ nginx_certificate }};
      ssl_certificate_key {{ nginx_key }};
      ssl_protocols TLSv1.2 TLSv1.3;
  notify: Reload nginx

- name: Write the sites
  template: { src: site.conf.j2, dest: "{{ nginx_sites_folder }}/{{ item.names | first }}.conf", mode: "0644" }
  with_items: "{{ nginx_sites }}"
  when: item.state | default('present') == 'present'
  notify: Reload nginx

- name: Remove retired sites
  file: { path: "{{ nginx_sites_folder }}/{{ item.names | first }}.conf", state: absent }
  with_items: "{{ nginx_sites }}"
  when: item.state | default('present') == 'absent'
  notify: Reload nginx
