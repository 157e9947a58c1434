"""Whether a fork of this process is as good as a Python that has just started."""

import glob
import os
import shutil
import site
import sys
import time
from typing import Any, Dict, Optional, Sequence, Set, Tuple

CODE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
STANDARD_FOLDER = os.path.dirname(os.__file__)

# What Python and the C libraries under it read once. A folder's time tells of files that came or went.
SYSTEM_FILES = [
    "/etc",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/os-release",
    "/etc/selinux/config",
    "/etc/ld.so.cache",
    "/etc/ld.so.preload",
    "/usr/lib/locale",
    "/usr/lib/locale/locale-archive",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf",
    "/etc/crypto-policies/config",
    "/etc/crypto-policies/back-ends",
]

# The kernel's clock for files is coarse, and may be this many seconds behind.
CLOCK_TICK = 0.02
# The time module has it only from Python 3.7.
CLOCK_BOOTTIME = 7


def start_time(pid: str) -> Optional[str]:
    """In clock ticks since the boot. None if the process has ended."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b") ")[2].decode().split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def is_started_by(program: str) -> bool:
    """A wrapper may start something else next time, and a virtualenv's own copy cannot be rewritten while it runs."""
    is_copy = sys.prefix != sys.base_prefix and not os.path.islink(sys.executable)
    return not is_copy and os.path.samefile(shutil.which(program) or "", "/proc/self/exe")


def may_stay(shell: str, own_descriptors: Sequence[int] = ()) -> bool:
    return may_fork(own_descriptors) and holds_only_mounts_of(shell)


def may_fork(own: Sequence[int]) -> bool:
    """A fork would lose other threads, and share what Python has opened, which it marks as not inheritable."""
    paths = {int(name): f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")}
    # The listing's own descriptor has gone by now. Python keeps /dev/urandom open where there is no getrandom().
    files = [one for one, path in paths.items() if os.path.lexists(path) and os.readlink(path) != "/dev/urandom"]
    return all(one in own or os.get_inheritable(one) for one in files) and len(os.listdir("/proc/self/task")) == 1


def holds_only_mounts_of(shell: str) -> bool:
    """A file system cannot be unmounted while a process has one of its files mapped."""
    held = {mount_of(f"/proc/{int(shell)}/{link}") for link in ("root", "cwd", "exe")}
    return all(mount_of(path) in held for path in mapped_files())


def mount_of(path: str) -> str:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with open(f"/proc/self/fdinfo/{descriptor}") as file:
            return "".join(line for line in file if line.startswith("mnt_id:"))
    finally:
        os.close(descriptor)


def mapped_files() -> Set[str]:
    with open("/proc/self/maps", "rb") as file:
        paths = {os.fsdecode(line[line.index(b"/") : -1]) for line in file if b"/" in line}
    # Shared memory goes by that name.
    return paths - {"/dev/zero (deleted)"}


def file_of(module: Any) -> str:
    """Asks nothing of the module itself, which may be a proxy that imports on demand."""
    return (vars(module).get("__file__") or "") if type(module) is type(sys) else ""


def is_third_party(module: Any) -> bool:
    path = file_of(module)
    return path != "" and (not path.startswith(STANDARD_FOLDER + "/") or "-packages/" in path)


def is_standard(name: str, module: Any) -> bool:
    """multiprocessing is left out because it takes the process that imports it for the main one."""
    if not file_of(module) or is_third_party(module) or name.startswith("multiprocessing"):
        return False
    return bool(getattr(module.__spec__, "name", None) == name)


def process_began() -> float:
    age = time.clock_gettime(CLOCK_BOOTTIME) - int(start_time("self") or 0) / os.sysconf("SC_CLK_TCK")
    return time.time() - age


def stamp(path: str) -> Optional[Tuple[float, ...]]:
    """The first number is the time of the last change, which, unlike that of the contents, cannot be set."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ctime, found.st_dev, found.st_ino, found.st_size


class Watched:
    """The files that this process was made from, and the folders in which a new library would appear."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.identity = self.identify()
        self.stamps: Dict[str, Optional[Tuple[float, ...]]] = {}

    def identify(self) -> Any:
        """The platform module keeps the host's name."""
        return shutil.which(self.program), os.uname()

    def add_loaded(self, since: float) -> bool:
        """Adds what has been loaded since that time. False if any of it has changed meanwhile."""
        folders = {*sys.path, *site.getsitepackages(), site.USER_SITE or ""}
        files = {file_of(module) for module in list(sys.modules.values())} | {sys.executable}
        paths = {*SYSTEM_FILES, *folders, *files, *map(os.path.dirname, files), *mapped_files()}
        paths.update(path for folder in folders for path in glob.glob(os.path.join(glob.escape(folder), "*.pth")))
        paths.add(os.path.join(sys.prefix, "pyvenv.cfg"))
        added = {path: stamp(path) for path in paths - set(self.stamps) if not path.startswith(CODE_FOLDER)}
        self.stamps.update(added)
        now = time.time()
        return not any(found and since - CLOCK_TICK <= found[0] <= now for found in added.values())

    def has_changed(self) -> bool:
        return self.identify() != self.identity or any(stamp(path) != old for path, old in self.stamps.items())
