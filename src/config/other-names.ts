// The names of Ansible's settings that are not in the table of those that runner reads.
// Each is a key of ansible.cfg or an environment variable, written as in that table. `*` stands for any ending.

export type UnreadKind = 'passed-over' | 'callback' | 'read-elsewhere';

/** These cannot change what a run does. */
const PASSED_OVER = [
  // How Ansible words and decorates what it prints or logs
  `nocows ANSIBLE_NOCOWS cow_selection cow_whitelist cowpath cowsay_enabled_stencils ANSIBLE_COW_* colors.*
   ANSIBLE_COLOR_* debug ANSIBLE_DEBUG display_traceback ANSIBLE_DISPLAY_TRACEBACK docsite_root_url max_diff_size
   ANSIBLE_MAX_DIFF_SIZE display_args_to_stdout ANSIBLE_DISPLAY_ARGS_TO_STDOUT verbose_to_stderr
   ANSIBLE_VERBOSE_TO_STDERR log_filter ANSIBLE_LOG_FILTER log_verbosity ANSIBLE_LOG_VERBOSITY target_log_info
   ANSIBLE_TARGET_LOG_INFO privilege_escalation.agnostic_become_prompt ANSIBLE_AGNOSTIC_BECOME_PROMPT
   ssh_connection.verbosity ANSIBLE_SSH_VERBOSITY inventory_plugin_script.always_show_stderr
   ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR`,
  // Ansible's own warnings
  `action_warnings ANSIBLE_ACTION_WARNINGS devel_warning ANSIBLE_DEVEL_WARNING system_warnings ANSIBLE_SYSTEM_WARNINGS
   validate_action_group_metadata ANSIBLE_VALIDATE_ACTION_GROUP_METADATA`,
  // Ansible's worker processes and plugin loader
  `internal_poll_interval ANSIBLE_WORKER_SHUTDOWN_POLL_* old_plugin_cache_clear ANSIBLE_OLD_PLUGIN_CACHE_CLEAR
   doc_fragment_plugins ANSIBLE_DOC_FRAGMENT_PLUGINS worker_session_isolation ANSIBLE_WORKER_SESSION_ISOLATION`,
  // How Ansible gets a module to a host, and hands its files to another user
  `pipelining connection.pipelining ssh_connection.pipelining ANSIBLE_PIPELINING ANSIBLE_SSH_PIPELINING
   module_compression keep_remote_files ANSIBLE_KEEP_REMOTE_FILES ssh_connection.scp_* ANSIBLE_SCP_*
   ssh_connection.sftp_* ANSIBLE_SFTP_* ssh_connection.transfer_method ANSIBLE_SSH_TRANSFER_METHOD admin_users
   ANSIBLE_ADMIN_USERS common_remote_group ANSIBLE_COMMON_REMOTE_GROUP system_tmpdirs ANSIBLE_SYSTEM_TMPDIRS
   allow_world_readable_tmpfiles ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP ANSIBLE_PODMAN_MOUNT_DETECTION`,
  // Whether Ansible's cache of facts has its own annotations. runner writes none.
  'jsonfile_cache.persist_metadata ANSIBLE_CACHE_JSONFILE_PERSIST_METADATA',
  // Whether Ansible fails a module whose answer is not UTF-8. runner keeps its bytes.
  'module_strict_utf8_response ANSIBLE_MODULE_STRICT_UTF8_RESPONSE',
  // How Ansible keeps a connection open, and knows a password prompt
  `ssh_connection.control_path ssh_connection.control_path_dir ANSIBLE_SSH_CONTROL_PATH ANSIBLE_SSH_CONTROL_PATH_DIR
   ssh_connection.usetty ANSIBLE_SSH_USETTY use_persistent_connections ANSIBLE_USE_PERSISTENT_CONNECTIONS
   persistent_connection.* ANSIBLE_PERSISTENT_* ANSIBLE_CONNECTION_PATH paramiko_connection.pty ANSIBLE_PARAMIKO_PTY
   paramiko_connection.banner_timeout ANSIBLE_PARAMIKO_BANNER_TIMEOUT paramiko_connection.timeout
   ANSIBLE_PARAMIKO_TIMEOUT paramiko_connection.record_host_keys ANSIBLE_PARAMIKO_RECORD_HOST_KEYS
   docker_connection.timeout ANSIBLE_DOCKER_TIMEOUT chroot_connection.disable_root_check
   ANSIBLE_CHROOT_DISABLE_ROOT_CHECK su_become_plugin.localized_prompts ANSIBLE_SU_PROMPT_L10N
   doas_become_plugin.localized_prompts ANSIBLE_DOAS_PROMPT_L10N`,
  // Options of what runner refuses when it is asked for: Windows, network devices, an agent, signatures
  `runas_become_plugin.* ANSIBLE_RUNAS_* winrm.* powershell.* win_async_startup_timeout ANSIBLE_WIN_ASYNC_STARTUP_TIMEOUT
   network_group_modules ANSIBLE_NETWORK_GROUP_MODULES netconf_connection.* netconf_plugins ANSIBLE_NETCONF_*
   cliconf_plugins ANSIBLE_CLICONF_PLUGINS httpapi_plugins ANSIBLE_HTTPAPI_PLUGINS terminal_plugins
   ANSIBLE_TERMINAL_PLUGINS selinux.libvirt_lxc_noseclabel ANSIBLE_LIBVIRT_LXC_NOSECLABEL
   connection.ssh_agent_* ANSIBLE_SSH_AGENT_* ANSIBLE_PRIVATE_KEY_PASSPHRASE
   galaxy.ignore_signature_status_codes ANSIBLE_GALAXY_IGNORE_SIGNATURE_STATUS_CODES
   galaxy.required_valid_signature_count ANSIBLE_GALAXY_REQUIRED_VALID_SIGNATURE_COUNT`,
  // What ansible-galaxy caches, prints, scaffolds and publishes
  `galaxy.cache_dir ANSIBLE_GALAXY_CACHE_DIR galaxy.display_progress ANSIBLE_GALAXY_DISPLAY_PROGRESS
   galaxy.collections_path_warning ANSIBLE_GALAXY_COLLECTIONS_PATH_WARNING galaxy.role_skeleton*
   ANSIBLE_GALAXY_ROLE_SKELETON* galaxy.collection_skeleton* ANSIBLE_GALAXY_COLLECTION_SKELETON*
   ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_*`,
  // Ansible 2.20 ignores these too. For podman's address, a host's own name always beats the setting.
  `error_on_undefined_vars ANSIBLE_ERROR_ON_UNDEFINED_VARS jinja2_native ANSIBLE_JINJA2_NATIVE jinja2_native_warning
   ANSIBLE_JINJA2_NATIVE_WARNING null_representation ANSIBLE_NULL_REPRESENTATION allow_unsafe_lookups su ANSIBLE_SU
   jinja2.dont_type_filters ANSIBLE_STRING_TYPE_FILTERS string_conversion_action ANSIBLE_STRING_CONVERSION_ACTION
   remote_addr ANSIBLE_PODMAN_HOST`,
  // An inventory that cannot be read always stops runner, with an error that names it.
  'inventory.any_unparsed_is_failed ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED',
];

/** Options of callback plugins that runner's own output does not have. */
const CALLBACKS = `
  callback_* ANSIBLE_CALLBACK_* check_mode_markers ANSIBLE_CHECK_MODE_MARKERS display_failed_stderr
  ANSIBLE_DISPLAY_FAILED_STDERR show_per_host_start ANSIBLE_SHOW_PER_HOST_START show_task_path_on_failure
  ANSIBLE_SHOW_TASK_PATH_ON_FAILURE`;

const READ_ELSEWHERE = [
  // settings.ts
  'ANSIBLE_CONFIG NO_COLOR',
  // install/galaxy/servers.ts
  `galaxy.server_list galaxy.server_timeout galaxy_server.* ANSIBLE_GALAXY_SERVER_* galaxy.ignore_certs
   ANSIBLE_GALAXY_IGNORE galaxy.token_path ANSIBLE_GALAXY_TOKEN_PATH galaxy.gpg_keyring ANSIBLE_GALAXY_GPG_KEYRING
   galaxy.disable_gpg_verify ANSIBLE_GALAXY_DISABLE_GPG_VERIFY`,
  // host/transports/kubectl.ts
  'K8S_AUTH_*',
  // Inventory plugins, which run in Ansible's own Python
  'inventory.cache* ANSIBLE_INVENTORY_CACHE* inventory_plugin_generator.* ANSIBLE_GENERATOR_*',
];

const LISTS: readonly [UnreadKind, string][] = [
  ['passed-over', PASSED_OVER.join(' ')],
  ['callback', CALLBACKS],
  ['read-elsewhere', READ_ELSEWHERE.join(' ')],
];

/** `name` is a variable or `section.key`. Undefined if no list has it. */
export function unreadKindOf(name: string): UnreadKind | undefined {
  const short = name.replace(/^defaults\./, '');
  const fits = (pattern: string): boolean =>
    pattern.endsWith('*') ? short.startsWith(pattern.slice(0, -1)) : short === pattern;
  return LISTS.find(([, patterns]) => patterns.split(/\s+/).some(fits))?.[0];
}
