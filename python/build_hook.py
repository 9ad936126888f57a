"""Has `make` build the library and assemble the package, for `pip install .` and `pip wheel .`."""

import os
import subprocess
import sys
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("BUILD", "build")
        command = ["make", "python-package", f"BUILD={build}", f"PACKAGE_PYTHON={sys.executable}"]
        subprocess.run(command, cwd=self.root, check=True)
        build_data["force_include"][os.path.join(self.root, build, "python", "kino")] = "kino"
        # cffi loads the library as the package is imported, so one wheel serves every version of Python.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
