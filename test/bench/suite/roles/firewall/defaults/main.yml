firewall_rules: []
firewall_families: { v4: iptables, v6: ip6tables }
firewall_log_drops: true
firewall_rivals: [ufw, firewalld]
firewall_forwarding: false
# Loading rules could load modules into the kernel that lab hosts share.
firewall_load_now: false
