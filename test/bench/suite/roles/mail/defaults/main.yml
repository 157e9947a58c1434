mail_name: "{{ ansible_hostname }}.example.test"
mail_answers:
  - { question: postfix/main_mailer_type, type: select, value: Local only }
  - { question: postfix/mailname, type: string, value: "{{ mail_name }}" }
  - { question: postfix/root_address, type: string, value: operator }
mail_relay: ""
mail_relay_login: ""
mail_aliases: {}
mail_maps: {}
mail_map_settings: { virtual: virtual_alias_maps, sender_canonical: sender_canonical_maps }
mail_settings:
  inet_interfaces: loopback-only
  inet_protocols: ipv4
  default_transport: error
  mynetworks: [127.0.0.0/8]
  mydestination: ["{{ mail_name }}", localhost]
  message_size_limit: 20480000
