"""What, besides the inputs, the exact bits of a run depend on."""

import platform
from importlib.metadata import version

from llvmlite import binding


def describe_machine() -> dict[str, str]:
    return {
        "processor": f"{platform.machine()} {binding.get_host_cpu_name()}",
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        **{library: version(library) for library in ("numba", "numpy", "scipy")},
    }
