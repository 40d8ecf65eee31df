"""All that depends on the operating system. The worker uses it too, so it needs only Python 3.9's standard library.

The names below are the interface, and nothing else imports the modules behind it. `posix/` and `windows/` each have all
of those that are chosen here.
"""

import sys

from .machine import (
    has_kernel_sandbox,
    has_recursive_watch,
    has_spare_core,
    is_fully_contained,
    machine_identity,
    prefers_fork,
    seconds_waited_for_core,
    usable_cores,
)
from .offline import output_offline
from .programs import find_program
from .watchdog import Watchdog

if sys.platform == "win32":
    from .windows.connections import InheritedConnection, WorkerConnection, local_socket, readable, start_connected
    from .windows.files import (
        PYTHONS_IN_ENVIRONMENT,
        STREAM_PATHS,
        VIRTUAL_FOLDERS,
        capture_output,
        captured_output,
        clear_captured_output,
        is_absolute,
        last_change_ns,
        locked,
        look_only_through_os,
        mode_of,
        path_of_descriptor,
        replace_file,
        with_unix_lines,
    )  # fmt: skip
    from .windows.limits import Containment, limit_memory, on_time_limit, running_threads, set_time_limit
    from .windows.processes import (
        IN_OWN_TREE,
        NEEDED_VARIABLES,
        PYTHON_COMMANDS,
        before_each_fork,
        current_folder_of,
        end_at_once,
        end_member,
        end_tree,
        forget_ended_children,
        fork,
        is_process_alive,
        join_command,
        lower_own_priority,
        parent_id,
        passing_signals_to,
        pause_around_socket_pairs,
        provide_tzset,
        set_tree_niceness,
        split_command,
        variables_for_home,
        without_privileges,
    )  # fmt: skip
else:
    from .posix.connections import InheritedConnection, WorkerConnection, local_socket, readable, start_connected
    from .posix.files import (
        PYTHONS_IN_ENVIRONMENT,
        STREAM_PATHS,
        VIRTUAL_FOLDERS,
        capture_output,
        captured_output,
        clear_captured_output,
        is_absolute,
        last_change_ns,
        locked,
        look_only_through_os,
        mode_of,
        path_of_descriptor,
        replace_file,
        with_unix_lines,
    )  # fmt: skip
    from .posix.limits import Containment, limit_memory, on_time_limit, running_threads, set_time_limit
    from .posix.processes import (
        IN_OWN_TREE,
        NEEDED_VARIABLES,
        PYTHON_COMMANDS,
        before_each_fork,
        current_folder_of,
        end_at_once,
        end_member,
        end_tree,
        forget_ended_children,
        fork,
        is_process_alive,
        join_command,
        lower_own_priority,
        parent_id,
        passing_signals_to,
        pause_around_socket_pairs,
        provide_tzset,
        set_tree_niceness,
        split_command,
        variables_for_home,
        without_privileges,
    )  # fmt: skip
