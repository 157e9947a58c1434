nginx_vendor_repository: false
nginx_workers: "{{ ansible_facts.processor_vcpus | default(1) }}"
nginx_connections: 1024
nginx_http_options:
  sendfile: "on"
  tcp_nopush: "on"
  keepalive_timeout: 65
  server_tokens: "off"
  client_max_body_size: 32m
  types_hash_max_size: 2048
nginx_gzip_types: [text/css, application/json, application/javascript, image/svg+xml]
nginx_upstreams: []
nginx_sites: []
nginx_keep_default_site: false
nginx_certificate: /etc/ssl/certs/ssl-cert-snakeoil.pem
nginx_key: /etc/ssl/private/ssl-cert-snakeoil.key
