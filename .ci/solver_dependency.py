"""A build hook that makes Z3 a dependency only on machines for which it has a wheel.

Compiling it takes many minutes, and no marker of a requirement tells musl from glibc, or one macOS from another.
"""

import os
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags

# The platforms that have wheels, for the newest releases first.
WHEELS = {
    "z3-solver>=4.13,<5.6": {
        *("macosx_13_0_arm64", "macosx_13_0_x86_64", "win32", "win_amd64", "win_arm64"),
        *("manylinux_2_27_x86_64", "manylinux_2_38_aarch64", "manylinux_2_38_riscv64"),
    },
    "z3-solver>=4.13,<4.15.5": {"manylinux_2_17_x86_64", "manylinux_2_34_aarch64"},
}
FOR_ANY_MACHINE = "PROBEMARK_BUILD_FOR_ANY_MACHINE"  # Set it to build a wheel that will be installed elsewhere.


class SolverDependency(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        here = set() if os.environ.get(FOR_ANY_MACHINE) else set(tags.platform_tags())
        wanted = [requirement for requirement, platforms in WHEELS.items() if platforms & here]
        metadata["dependencies"] = [*metadata["dependencies"], *wanted[:1]]
