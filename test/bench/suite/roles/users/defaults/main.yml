users_groups: []
users_accounts: []
users_departed: []
users_shell: /bin/bash
