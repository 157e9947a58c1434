// Every setting that runner reads or refuses, under Ansible's name for it. other-names.ts has the rest of Ansible's.
import { DEFAULT_RELEASE, release } from './ansible-release.ts';
import { becomeOption, becomePassword, paramikoOption, pluginPath, setting, urlOption } from './declare.ts';
import {
  choice,
  choices,
  count,
  countOrAll,
  flag,
  hostFolder,
  including,
  integer,
  list,
  nameIfSet,
  nameUnless,
  optional,
  optionalPath,
  path,
  paths,
  pluginName,
  rollout,
  strategy,
  text,
  unbracketed,
  unsupported,
} from './kinds.ts';

const PRECEDENCE = [
  'all_inventory',
  'groups_inventory',
  'all_plugins_inventory',
  'all_plugins_play',
  'groups_plugins_inventory',
  'groups_plugins_play',
] as const;

// The headings and doc comments below are also those of docs/generated/settings.md.
// prettier-ignore
export const SETTINGS = {
  // Where things are
  ANSIBLE_HOME: setting(path, 'home ANSIBLE_HOME', '~/.ansible'),
  DEFAULT_LOCAL_TMP: setting(path, 'local_tmp ANSIBLE_LOCAL_TEMP', '$ANSIBLE_HOME/tmp'),
  PLAYBOOK_DIR: setting(optionalPath, 'playbook_dir ANSIBLE_PLAYBOOK_DIR'),
  DEFAULT_ROLES_PATH: setting(paths(':'), 'roles_path ANSIBLE_ROLES_PATH', '$ANSIBLE_HOME/roles:/usr/share/ansible/roles:/etc/ansible/roles'),
  COLLECTIONS_PATHS: setting(paths(':'), 'collections_paths collections_path ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH', '$ANSIBLE_HOME/collections:/usr/share/ansible/collections'),
  DEFAULT_MODULE_PATH: pluginPath('modules', 'library ANSIBLE_LIBRARY'),
  // The folders of `-M`. Unlike those of DEFAULT_MODULE_PATH, they beat a role's own.
  MODULE_PATH_OPTION: setting(paths(':'), '', ''),
  DEFAULT_MODULE_UTILS_PATH: pluginPath('module_utils', 'module_utils ANSIBLE_MODULE_UTILS'),
  DEFAULT_FILTER_PLUGIN_PATH: pluginPath('filter'),
  DEFAULT_TEST_PLUGIN_PATH: pluginPath('test'),
  DEFAULT_LOOKUP_PLUGIN_PATH: pluginPath('lookup'),
  DEFAULT_ACTION_PLUGIN_PATH: pluginPath('action'),
  DEFAULT_INVENTORY_PLUGIN_PATH: pluginPath('inventory'),
  DEFAULT_CALLBACK_PLUGIN_PATH: pluginPath('callback'),
  DEFAULT_VARS_PLUGIN_PATH: pluginPath('vars'),
  DEFAULT_CONNECTION_PLUGIN_PATH: pluginPath('connection'),
  BECOME_PLUGIN_PATH: pluginPath('become'),
  /** A plugin that would replace a built-in strategy is an error. */
  DEFAULT_STRATEGY_PLUGIN_PATH: pluginPath('strategy'),
  DEFAULT_CACHE_PLUGIN_PATH: pluginPath('cache'),
  COLLECTIONS_SCAN_SYS_PATH: setting(flag, 'collections_scan_sys_path ANSIBLE_COLLECTIONS_SCAN_SYS_PATH', 'yes'),
  /** With `error`, a collection's module is refused. */
  COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH: setting(choice('warning', 'error', 'ignore'), 'collections_on_ansible_version_mismatch ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH', 'warning'),
  MODULE_IGNORE_EXTS: setting(list, 'module_ignore_exts ANSIBLE_MODULE_IGNORE_EXTS', '.pyc, .pyo, .swp, .bak, ~, .rpm, .md, .txt, .rst, .yaml, .yml, .ini'),
  GALAXY_SERVER: setting(text, 'galaxy.server ANSIBLE_GALAXY_SERVER', 'https://galaxy.ansible.com'),

  // Inventory
  DEFAULT_HOST_LIST: setting(unbracketed(paths(',')), 'inventory ANSIBLE_INVENTORY', '/etc/ansible/hosts'),
  INVENTORY_ENABLED: setting(list, 'inventory.enable_plugins ANSIBLE_INVENTORY_ENABLED', 'host_list, script, auto, yaml, ini, toml'),
  INVENTORY_IGNORE_EXTS: setting(list, 'inventory_ignore_extensions inventory.ignore_extensions ANSIBLE_INVENTORY_IGNORE', '.pyc, .pyo, .swp, .bak, ~, .rpm, .md, .txt, .rst, .orig, .cfg, .retry'),
  INVENTORY_IGNORE_PATTERNS: setting(list, 'inventory_ignore_patterns inventory.ignore_patterns ANSIBLE_INVENTORY_IGNORE_REGEX', ''),
  /** Refused if it lacks `.yaml`, `.yml` or `.json`. */
  INVENTORY_YAML_EXTENSIONS: setting(including(['.yaml', '.yml', '.json'], 'runner knows a YAML inventory by its content. To leave files out, use inventory_ignore_extensions.'), 'inventory_plugin_yaml.yaml_valid_extensions ANSIBLE_INVENTORY_PLUGIN_EXTS'),
  INVENTORY_USE_EXTRA_VARS: setting(flag, 'inventory_plugins.use_extra_vars ANSIBLE_INVENTORY_USE_EXTRA_VARS', 'no'),
  INVENTORY_EXPORT: setting(flag, 'inventory.export ANSIBLE_INVENTORY_EXPORT', 'no'),
  INVENTORY_UNPARSED_IS_FAILED: setting(flag, 'inventory.unparsed_is_failed ANSIBLE_INVENTORY_UNPARSED_FAILED', 'no'),
  INVENTORY_UNPARSED_WARNING: setting(flag, 'inventory.inventory_unparsed_warning ANSIBLE_INVENTORY_UNPARSED_WARNING', 'yes'),
  LOCALHOST_WARNING: setting(flag, 'localhost_warning ANSIBLE_LOCALHOST_WARNING', 'yes'),
  HOST_PATTERN_MISMATCH: setting(choice('warning', 'error', 'ignore'), 'inventory.host_pattern_mismatch ANSIBLE_HOST_PATTERN_MISMATCH', 'warning'),
  TRANSFORM_INVALID_GROUP_CHARS: setting(choice('never', 'ignore', 'always', 'silently'), 'force_valid_group_names ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS', 'never'),

  // Variables and facts
  DEFAULT_HASH_BEHAVIOUR: setting(choice('replace', 'merge'), 'hash_behaviour ANSIBLE_HASH_BEHAVIOUR', 'replace'),
  /** Unset, only `include_role` keeps a role's variables to itself. */
  DEFAULT_PRIVATE_ROLE_VARS: setting(flag, 'private_role_vars ANSIBLE_PRIVATE_ROLE_VARS'),
  VARIABLE_PRECEDENCE: setting(choices(...PRECEDENCE), 'precedence ANSIBLE_PRECEDENCE', PRECEDENCE.join()),
  VARIABLE_PLUGINS_ENABLED: setting(unbracketed(list), 'vars_plugins_enabled ANSIBLE_VARS_ENABLED', 'host_group_vars'),
  RUN_VARS_PLUGINS: setting(choice('demand', 'start'), 'run_vars_plugins ANSIBLE_RUN_VARS_PLUGINS', 'demand'),
  VARS_PLUGIN_STAGE: setting(optional(choice('all', 'task', 'inventory')), 'vars_host_group_vars.stage ANSIBLE_VARS_PLUGIN_STAGE'),
  /** Ansible's default is `no`. */
  ALLOW_BROKEN_CONDITIONALS: setting(flag, 'allow_broken_conditionals ANSIBLE_ALLOW_BROKEN_CONDITIONALS', 'yes'),
  ALLOW_EMBEDDED_TEMPLATES: setting(flag, 'allow_embedded_templates ANSIBLE_ALLOW_EMBEDDED_TEMPLATES', 'yes'),
  PLAYBOOK_VARS_ROOT: setting(choice('top'), 'playbook_vars_root ANSIBLE_PLAYBOOK_VARS_ROOT', 'top'),
  YAML_FILENAME_EXTENSIONS: setting(list, 'yaml_valid_extensions ANSIBLE_YAML_FILENAME_EXT', '.yml, .yaml, .json'),
  DUPLICATE_YAML_DICT_KEY: setting(choice('warn', 'error', 'ignore'), 'duplicate_dict_key ANSIBLE_DUPLICATE_YAML_DICT_KEY', 'warn'),
  DEFAULT_MANAGED_STR: setting(text, 'ansible_managed', 'Ansible managed'),
  DEFAULT_JINJA2_EXTENSIONS: setting(unbracketed(choices('jinja2.ext.do', 'jinja2.ext.loopcontrols', 'jinja2.ext.i18n')), 'jinja2_extensions ANSIBLE_JINJA2_EXTENSIONS', ''),
  DEFAULT_GATHERING: setting(choice('implicit', 'explicit', 'smart'), 'gathering ANSIBLE_GATHERING', 'implicit'),
  DEFAULT_GATHER_SUBSET: setting(optional(list), 'gather_subset ANSIBLE_GATHER_SUBSET'),
  DEFAULT_GATHER_TIMEOUT: setting(optional(count), 'gather_timeout ANSIBLE_GATHER_TIMEOUT'),
  DEFAULT_FACT_PATH: setting(optional(text), 'fact_path ANSIBLE_FACT_PATH'),
  /** The variable `ansible_facts_modules` is held to the same values. */
  FACTS_MODULES: setting(choices('smart', 'setup'), 'facts_modules ANSIBLE_FACTS_MODULES', 'smart'),
  INJECT_FACTS_AS_VARS: setting(flag, 'inject_facts_as_vars ANSIBLE_INJECT_FACT_VARS', 'yes'),
  /** `memory`, `jsonfile`, or the name of a plugin. */
  CACHE_PLUGIN: setting(pluginName, 'fact_caching ANSIBLE_CACHE_PLUGIN', 'memory'),
  CACHE_PLUGIN_CONNECTION: setting(optionalPath, 'fact_caching_connection ANSIBLE_CACHE_PLUGIN_CONNECTION'),
  CACHE_PLUGIN_PREFIX: setting(text, 'fact_caching_prefix ANSIBLE_CACHE_PLUGIN_PREFIX', ''),
  CACHE_PLUGIN_TIMEOUT: setting(count, 'fact_caching_timeout ANSIBLE_CACHE_PLUGIN_TIMEOUT', '86400'),

  // Running
  /** Unset, 5 hosts change at a time and up to 100 are read. Set, it bounds both. */
  DEFAULT_FORKS: setting(integer(1), 'forks ANSIBLE_FORKS', '5'),
  DEFAULT_STRATEGY: setting(strategy, 'strategy ANSIBLE_STRATEGY', 'linear'),
  DEFAULT_FORCE_HANDLERS: setting(flag, 'force_handlers ANSIBLE_FORCE_HANDLERS', 'no'),
  ERROR_ON_MISSING_HANDLER: setting(flag, 'error_on_missing_handler ANSIBLE_ERROR_ON_MISSING_HANDLER', 'yes'),
  INVALID_TASK_ATTRIBUTE_FAILED: setting(flag, 'invalid_task_attribute_failed ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED', 'yes'),
  ANY_ERRORS_FATAL: setting(flag, 'any_errors_fatal ANSIBLE_ANY_ERRORS_FATAL', 'no'),
  TASK_TIMEOUT: setting(count, 'task_timeout ANSIBLE_TASK_TIMEOUT', '0'),
  DEFAULT_POLL_INTERVAL: setting(count, 'poll_interval ANSIBLE_POLL_INTERVAL', '15'),
  TAGS_RUN: setting(list, 'tags.run ANSIBLE_RUN_TAGS', ''),
  TAGS_SKIP: setting(list, 'tags.skip ANSIBLE_SKIP_TAGS', ''),
  DEFAULT_MODULE_NAME: setting(text, 'module_name', 'command'),
  DEFAULT_MODULE_ARGS: setting(text, 'module_args ANSIBLE_MODULE_ARGS'),
  RETRY_FILES_ENABLED: setting(flag, 'retry_files_enabled ANSIBLE_RETRY_FILES_ENABLED', 'no'),
  RETRY_FILES_SAVE_PATH: setting(optionalPath, 'retry_files_save_path ANSIBLE_RETRY_FILES_SAVE_PATH'),
  INTERPRETER_PYTHON: setting(text, 'interpreter_python ANSIBLE_PYTHON_INTERPRETER', 'auto'),
  /** For Python modules. runner's own write no syslog. */
  DEFAULT_SYSLOG_FACILITY: setting(text, 'syslog_facility ANSIBLE_SYSLOG_FACILITY', 'LOG_USER'),
  DEFAULT_NO_TARGET_SYSLOG: setting(flag, 'no_target_syslog ANSIBLE_NO_TARGET_SYSLOG', 'no'),
  DEFAULT_SELINUX_SPECIAL_FS: setting(list, 'selinux.special_context_filesystems ANSIBLE_SELINUX_SPECIAL_FS', 'fuse, nfs, vboxsf, ramfs, 9p, vfat'),
  INJECT_INVOCATION: setting(flag, 'inject_invocation ANSIBLE_INJECT_INVOCATION', 'no'),
  ENABLE_TASK_DEBUGGER: setting(flag, 'enable_task_debugger ANSIBLE_ENABLE_TASK_DEBUGGER', 'no'),
  TASK_DEBUGGER_IGNORE_ERRORS: setting(flag, 'task_debugger_ignore_errors ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS', 'yes'),
  /** Refused. */
  PLUGIN_FILTERS_CFG: setting(unsupported('runner cannot block modules by name.'), 'plugin_filters_cfg'),

  // Connections
  DEFAULT_TRANSPORT: setting(text, 'transport ANSIBLE_TRANSPORT', 'ssh'),
  DEFAULT_REMOTE_USER: setting(optional(text), 'remote_user ANSIBLE_REMOTE_USER'),
  DEFAULT_REMOTE_PORT: setting(optional(integer(1)), 'remote_port ANSIBLE_REMOTE_PORT'),
  DEFAULT_PRIVATE_KEY_FILE: setting(optionalPath, 'private_key_file ANSIBLE_PRIVATE_KEY_FILE'),
  DEFAULT_TIMEOUT: setting(count, 'timeout ssh_connection.timeout ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT', '10'),
  DEFAULT_ASK_PASS: setting(flag, 'ask_pass ANSIBLE_ASK_PASS', 'no'),
  CONNECTION_PASSWORD_FILE: setting(optionalPath, 'connection_password_file ANSIBLE_CONNECTION_PASSWORD_FILE'),
  HOST_KEY_CHECKING: setting(flag, 'host_key_checking ssh_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING', 'yes'),
  SSH_ARGS: setting(text, 'ssh_connection.ssh_args ANSIBLE_SSH_ARGS'),
  SSH_COMMON_ARGS: setting(text, 'ssh_connection.ssh_common_args ANSIBLE_SSH_COMMON_ARGS'),
  SSH_EXTRA_ARGS: setting(text, 'ssh_connection.ssh_extra_args ANSIBLE_SSH_EXTRA_ARGS'),
  SSH_EXECUTABLE: setting(text, 'ssh_connection.ssh_executable ANSIBLE_SSH_EXECUTABLE'),
  SSH_RETRIES: setting(count, 'connection.retries ssh_connection.retries ANSIBLE_SSH_RETRIES', '0'),
  /** Refused. */
  SSH_AGENT: setting(unsupported('Start the agent yourself, and set SSH_AUTH_SOCK.'), 'connection.ssh_agent ANSIBLE_SSH_AGENT'),
  SSH_PKCS11_PROVIDER: setting(optional(text), 'ssh_connection.pkcs11_provider ANSIBLE_PKCS11_PROVIDER'),
  SSH_PASSWORD_MECHANISM: setting(choice('ssh_askpass', 'sshpass', 'disable'), 'ssh_connection.password_mechanism ANSIBLE_SSH_PASSWORD_MECHANISM', 'ssh_askpass'),
  DOCKER_EXTRA_ARGS: setting(text, 'docker_connection.extra_cli_args'),
  DOCKER_WORKING_DIR: setting(text, 'docker_connection.working_dir ANSIBLE_DOCKER_WORKING_DIR'),
  DOCKER_PRIVILEGED: setting(flag, 'docker_connection.privileged ANSIBLE_DOCKER_PRIVILEGED', 'no'),
  PODMAN_EXTRA_ARGS: setting(text, 'podman_extra_args ANSIBLE_PODMAN_EXTRA_ARGS'),
  PODMAN_EXECUTABLE: setting(text, 'podman_executable ANSIBLE_PODMAN_EXECUTABLE', 'podman'),
  CHROOT_EXE: setting(text, 'chroot_connection.exe ANSIBLE_CHROOT_EXE', 'chroot'),
  REMOTE_TMP: setting(text, 'remote_tmp ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP', '~/.ansible/tmp'),
  ASYNC_DIR: setting(text, 'async_dir ANSIBLE_ASYNC_DIR', '~/.ansible_async'),
  DEFAULT_EXECUTABLE: setting(text, 'executable ANSIBLE_EXECUTABLE', '/bin/sh'),

  // Refused only by the modules and connections that they would bear on
  /** Refused when a Python module runs. */
  PYTHON_MODULE_RLIMIT_NOFILE: setting(nameUnless(0), 'python_module_rlimit_nofile ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE'),
  /** Refused when the connection is `podman`, as is the variable `ansible_podman_privilege_escalation`. */
  PODMAN_TIMEOUT: setting(nameUnless(0), 'podman_timeout ANSIBLE_PODMAN_TIMEOUT'),
  /** Refused when a host is reached by SSH. Use a file or an agent. */
  SSH_PRIVATE_KEY: setting(nameIfSet, 'ANSIBLE_PRIVATE_KEY'),
  /** Refused when a host is reached with a password. */
  SSHPASS_PROMPT: setting(nameIfSet, 'ssh_connection.sshpass_prompt ANSIBLE_SSHPASS_PROMPT'),
  /** This and the following are refused when the connection is `paramiko`. */
  PARAMIKO_PORT: setting(optional(integer(1)), 'paramiko_connection.remote_port ANSIBLE_REMOTE_PARAMIKO_PORT'),
  PARAMIKO_HOST_KEY_CHECKING: paramikoOption(flag, 'host_key_checking'),
  PARAMIKO_USER: paramikoOption(nameIfSet, 'remote_user'),
  PARAMIKO_KEY_FILE: paramikoOption(nameIfSet, 'private_key_file'),
  PARAMIKO_PROXY: paramikoOption(nameIfSet, 'proxy_command'),
  PARAMIKO_AUTO_ADD: paramikoOption(nameUnless(false), 'host_key_auto_add'),
  PARAMIKO_LOOK_FOR_KEYS: paramikoOption(nameUnless(true), 'look_for_keys'),
  PARAMIKO_RSA_SHA2: paramikoOption(nameUnless(true), 'use_rsa_sha2_algorithms'),

  // Becoming another user
  DEFAULT_BECOME: setting(flag, 'privilege_escalation.become ANSIBLE_BECOME', 'no'),
  DEFAULT_BECOME_USER: setting(text, 'privilege_escalation.become_user ANSIBLE_BECOME_USER', 'root'),
  DEFAULT_BECOME_METHOD: setting(text, 'privilege_escalation.become_method ANSIBLE_BECOME_METHOD', 'sudo'),
  DEFAULT_BECOME_FLAGS: setting(optional(text), 'privilege_escalation.become_flags ANSIBLE_BECOME_FLAGS'),
  DEFAULT_BECOME_EXE: setting(optional(text), 'privilege_escalation.become_exe ANSIBLE_BECOME_EXE'),
  DEFAULT_BECOME_ASK_PASS: setting(flag, 'privilege_escalation.become_ask_pass ANSIBLE_BECOME_ASK_PASS', 'no'),
  BECOME_PASSWORD_FILE: setting(optionalPath, 'become_password_file ANSIBLE_BECOME_PASSWORD_FILE'),
  BECOME_ALLOW_SAME_USER: setting(flag, 'privilege_escalation.become_allow_same_user ANSIBLE_BECOME_ALLOW_SAME_USER', 'no'),
  SUDO_USER: becomeOption('sudo', 'user'),
  SUDO_EXE: becomeOption('sudo', 'exe'),
  SUDO_FLAGS: becomeOption('sudo', 'flags'),
  SUDO_PASS: becomePassword('sudo'),
  SU_USER: becomeOption('su', 'user'),
  SU_EXE: becomeOption('su', 'exe'),
  SU_FLAGS: becomeOption('su', 'flags'),
  SU_PASS: becomePassword('su'),
  DOAS_USER: becomeOption('doas', 'user'),
  DOAS_EXE: becomeOption('doas', 'exe'),
  DOAS_FLAGS: becomeOption('doas', 'flags'),
  DOAS_PASS: becomePassword('doas'),
  SUDO_CHDIR: setting(optional(text), 'sudo_become_plugin.chdir ANSIBLE_SUDO_CHDIR'),

  // The url lookup
  LOOKUP_URL_AGENT: urlOption('agent'),
  LOOKUP_URL_CA_PATH: urlOption('ca_path'),
  LOOKUP_URL_CIPHERS: urlOption('ciphers'),
  LOOKUP_URL_FOLLOW_REDIRECTS: urlOption('follow_redirects'),
  LOOKUP_URL_FORCE: urlOption('force'),
  LOOKUP_URL_FORCE_BASIC_AUTH: urlOption('force_basic_auth'),
  LOOKUP_URL_TIMEOUT: urlOption('timeout'),
  LOOKUP_URL_UNIX_SOCKET: urlOption('unix_socket'),
  LOOKUP_URL_USE_GSSAPI: urlOption('use_gssapi'),
  LOOKUP_URL_USE_NETRC: urlOption('use_netrc'),
  LOOKUP_URL_UNREDIR_HEADERS: urlOption('unredirected_headers', 'unredir_headers'),

  // Vault
  DEFAULT_VAULT_PASSWORD_FILE: setting(optionalPath, 'vault_password_file ANSIBLE_VAULT_PASSWORD_FILE'),
  DEFAULT_VAULT_IDENTITY: setting(text, 'vault_identity ANSIBLE_VAULT_IDENTITY', 'default'),
  DEFAULT_VAULT_IDENTITY_LIST: setting(list, 'vault_identity_list ANSIBLE_VAULT_IDENTITY_LIST', ''),
  DEFAULT_VAULT_ENCRYPT_IDENTITY: setting(optional(text), 'vault_encrypt_identity ANSIBLE_VAULT_ENCRYPT_IDENTITY'),
  DEFAULT_VAULT_ID_MATCH: setting(flag, 'vault_id_match ANSIBLE_VAULT_ID_MATCH', 'no'),
  DEFAULT_ASK_VAULT_PASS: setting(flag, 'ask_vault_pass ANSIBLE_ASK_VAULT_PASS', 'no'),
  VAULT_ENCRYPT_SALT: setting(optional(text), 'vault_encrypt_salt ANSIBLE_VAULT_ENCRYPT_SALT'),
  EDITOR: setting(text, 'editor EDITOR ANSIBLE_EDITOR', 'vi'),
  PAGER: setting(text, 'pager PAGER ANSIBLE_PAGER', 'less'),

  // Output
  DEFAULT_VERBOSITY: setting(count, 'verbosity ANSIBLE_VERBOSITY', '0'),
  DEFAULT_NO_LOG: setting(flag, 'no_log ANSIBLE_NO_LOG', 'no'),
  DIFF_ALWAYS: setting(flag, 'diff.always ANSIBLE_DIFF_ALWAYS', 'no'),
  DIFF_CONTEXT: setting(count, 'diff.context ANSIBLE_DIFF_CONTEXT', '3'),
  DISPLAY_SKIPPED_HOSTS: setting(flag, 'display_skipped_hosts ANSIBLE_DISPLAY_SKIPPED_HOSTS', 'yes'),
  DISPLAY_INCLUDED_HOSTS: setting(flag, 'display_included_hosts ANSIBLE_DISPLAY_INCLUDED_HOSTS', 'yes'),
  DISPLAY_OK_HOSTS: setting(flag, 'display_ok_hosts ANSIBLE_DISPLAY_OK_HOSTS', 'yes'),
  SHOW_CUSTOM_STATS: setting(flag, 'show_custom_stats ANSIBLE_SHOW_CUSTOM_STATS', 'no'),
  /** `json`, `minimal` and `yaml` are built in. Any other name is a callback plugin. */
  DEFAULT_STDOUT_CALLBACK: setting(text, 'stdout_callback ANSIBLE_STDOUT_CALLBACK', 'default'),
  DEFAULT_LOG_PATH: setting(optionalPath, 'log_path ANSIBLE_LOG_PATH'),
  ANSIBLE_NOCOLOR: setting(flag, 'nocolor ANSIBLE_NOCOLOR', 'no'),
  ANSIBLE_FORCE_COLOR: setting(flag, 'force_color ANSIBLE_FORCE_COLOR', 'no'),
  DEPRECATION_WARNINGS: setting(flag, 'deprecation_warnings ANSIBLE_DEPRECATION_WARNINGS', 'yes'),

  // Callbacks
  CALLBACKS_ENABLED: setting(unbracketed(list), 'callback_whitelist callbacks_enabled ANSIBLE_CALLBACK_WHITELIST ANSIBLE_CALLBACKS_ENABLED', ''),
  DEFAULT_LOAD_CALLBACK_PLUGINS: setting(flag, 'bin_ansible_callbacks ANSIBLE_LOAD_CALLBACK_PLUGINS', 'no'),
  CALLBACK_RESULT_FORMAT: setting(choice('json', 'yaml'), 'callback_result_format ANSIBLE_CALLBACK_RESULT_FORMAT', 'json'),
  CALLBACK_FORMAT_PRETTY: setting(optional(flag), 'callback_format_pretty ANSIBLE_CALLBACK_FORMAT_PRETTY'),
  PROFILE_TASKS_OUTPUT_LIMIT: setting(countOrAll, 'callback_profile_tasks.task_output_limit PROFILE_TASKS_TASK_OUTPUT_LIMIT', '20'),
  PROFILE_TASKS_SORT_ORDER: setting(choice('descending', 'ascending', 'none'), 'callback_profile_tasks.sort_order PROFILE_TASKS_SORT_ORDER', 'descending'),
  PROFILE_TASKS_SUMMARY_ONLY: setting(flag, 'callback_profile_tasks.summary_only PROFILE_TASKS_SUMMARY_ONLY', 'no'),
  JUNIT_OUTPUT_DIR: setting(path, 'JUNIT_OUTPUT_DIR', '~/.ansible.log'),
  JUNIT_TASK_CLASS: setting(flag, 'JUNIT_TASK_CLASS', 'no'),
  JUNIT_TASK_RELATIVE_PATH: setting(optionalPath, 'JUNIT_TASK_RELATIVE_PATH'),
  JUNIT_REPLACE_OUT_OF_TREE_PATH: setting(text, 'JUNIT_REPLACE_OUT_OF_TREE_PATH'),
  JUNIT_FAIL_ON_CHANGE: setting(flag, 'JUNIT_FAIL_ON_CHANGE', 'no'),
  JUNIT_FAIL_ON_IGNORE: setting(flag, 'JUNIT_FAIL_ON_IGNORE', 'no'),
  JUNIT_INCLUDE_SETUP_TASKS: setting(flag, 'JUNIT_INCLUDE_SETUP_TASKS_IN_REPORT', 'yes'),
  JUNIT_HIDE_TASK_ARGUMENTS: setting(flag, 'JUNIT_HIDE_TASK_ARGUMENTS', 'no'),
  JUNIT_TEST_CASE_PREFIX: setting(text, 'JUNIT_TEST_CASE_PREFIX', ''),

  // runner's own
  /** The release that `ansible_version` reports, and whose answers runner gives where releases disagree. */
  RUNNER_ANSIBLE_VERSION: setting(release, 'runner.ansible_version RUNNER_ANSIBLE_VERSION', DEFAULT_RELEASE),
  /** Run the callback plugins that are written in Python. */
  RUNNER_CALLBACKS: setting(flag, 'runner.callbacks RUNNER_CALLBACKS', 'yes'),
  /** The callbacks that get secret variables unmasked. */
  RUNNER_TRUSTED_CALLBACKS: setting(list, 'runner.trusted_callbacks RUNNER_TRUSTED_CALLBACKS', ''),
  /** Print secrets instead of masking them. */
  RUNNER_SHOW_SECRETS: setting(flag, 'runner.show_secrets RUNNER_SHOW_SECRETS', 'no'),
  /** Keep a history of runs, and a journal for `--resume`. */
  RUNNER_JOURNAL: setting(flag, 'runner.journal RUNNER_JOURNAL', 'yes'),
  /** Keep diffs, messages and failed results in the history. */
  RUNNER_HISTORY_DETAILS: setting(flag, 'runner.history_details RUNNER_HISTORY_DETAILS', 'no'),
  /** Where on each host `runner apply` keeps its lock. Every login user must be able to write there. */
  RUNNER_LOCK_FOLDER: setting(text, 'runner.lock_folder RUNNER_LOCK_FOLDER', '/tmp'),
  /** How long a run can be resumed. */
  RUNNER_JOURNAL_DAYS: setting(integer(1), 'runner.journal_days RUNNER_JOURNAL_DAYS', '7'),
  /** The key that seals journals and plans, if not `runner/journal.key` in `$XDG_CONFIG_HOME` or `~/.config`. Keep it out of the state folder. */
  RUNNER_JOURNAL_KEY_FILE: setting(optionalPath, 'runner.journal_key_file RUNNER_JOURNAL_KEY_FILE'),
  /** The round trip from which the reads of coming tasks are sent together. 0 is always. */
  RUNNER_READ_AHEAD_MS: setting(integer(0), 'runner.read_ahead_ms RUNNER_READ_AHEAD_MS', '20'),
  /** Make every run undoable. */
  RUNNER_UNDOABLE: setting(flag, 'runner.undoable RUNNER_UNDOABLE', 'no'),
  /** How long a run can be undone. */
  RUNNER_UNDO_DAYS: setting(integer(1), 'runner.undo_days RUNNER_UNDO_DAYS', '7'),
  /** The most old content that a user keeps on a host. */
  RUNNER_UNDO_MEGABYTES: setting(integer(1), 'runner.undo_megabytes RUNNER_UNDO_MEGABYTES', '2048'),
  /** Where hosts keep it, if not `/var/lib` for root and `/var/tmp` for others. Every user must be able to write there. */
  RUNNER_UNDO_DIR: setting(optional(hostFolder), 'runner.undo_dir RUNNER_UNDO_DIR'),
  /** How long a host waits for the controller under `--rollback`. */
  RUNNER_ROLLBACK_SECONDS: setting(integer(3), 'runner.rollback_seconds RUNNER_ROLLBACK_SECONDS', '60'),
  /** The state folder, which has the history and journals, if not `runner` in `$XDG_STATE_HOME` or `~/.local/state`. */
  RUNNER_STATE_DIR: setting(optionalPath, 'runner.state_dir RUNNER_STATE_DIR'),
  /** Let `run_once`, `serial` and their kin hold within each slice. */
  RUNNER_INDEPENDENT_SLICES: setting(flag, 'runner.independent_slices RUNNER_INDEPENDENT_SLICES', 'no'),
  /** What the slices of one run share. It has no key, since a file would give every rollout the same. */
  RUNNER_ROLLOUT: setting(rollout, 'RUNNER_ROLLOUT'),
  /** The Python whose ansible-core runs plugins, if not the one behind `ansible-playbook`. */
  RUNNER_BRIDGE_PYTHON: setting(text, 'runner.bridge_python RUNNER_BRIDGE_PYTHON'),
  /** Modules to run from their Python source, even where runner has its own. */
  RUNNER_BRIDGE_MODULES: setting(list, 'runner.bridge_modules RUNNER_BRIDGE_MODULES', ''),
  /** Further vars plugins all of whose values are masked. */
  RUNNER_SECRET_VARS_PLUGINS: setting(list, 'runner.secret_vars_plugins RUNNER_SECRET_VARS_PLUGINS', ''),
  /** Seconds that one call of a Python plugin may take, unless it is an action plugin. 0 is no limit. */
  RUNNER_BRIDGE_TIMEOUT: setting(count, 'runner.bridge_timeout RUNNER_BRIDGE_TIMEOUT', '300'),
};

export type SettingName = keyof typeof SETTINGS;
export type SettingValues = { readonly [Name in SettingName]: ReturnType<(typeof SETTINGS)[Name]['read']> };
