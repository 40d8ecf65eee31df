"""All that depends on the operating system. The worker uses it too, so it needs only Python 3.9's standard library.

The names below are the interface, and nothing else imports the modules behind it. Those are written for POSIX, with
extras that only Linux has. Another system's code would be chosen here.
"""

from .connections import InheritedConnection, WorkerConnection, local_socket, readable, start_connected
from .files import (
    STREAM_PATHS,
    VIRTUAL_FOLDERS,
    capture_output,
    captured_output,
    clear_captured_output,
    is_absolute,
    lock_file,
    path_of_descriptor,
)
from .limits import Containment, limit_memory, on_time_limit, set_time_limit
from .machine import has_kernel_sandbox, machine_identity, prefers_fork, seconds_waited_for_core
from .offline import output_offline
from .processes import (
    IN_OWN_TREE,
    before_each_fork,
    current_folder_of,
    end_at_once,
    end_member,
    end_tree,
    forget_ended_children,
    fork,
    is_process_alive,
    lower_own_priority,
    passing_signals_to,
    set_tree_niceness,
    without_privileges,
)
from .watchdog import Watchdog
