hardening_shadow: { group: shadow, mode: "0640" }
hardening_nologin: /usr/sbin/nologin
