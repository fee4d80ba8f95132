"""Puts the binary, the shader compiler and the stubs into the wheel.

They come from the unpacked release that VKSCRIPT_RELEASE names, or else are built here, which needs Go and a C compiler.
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAM = Path("bin", "vkscript" + (sysconfig.get_config_var("EXE") or ""))
COMPILERS = Path("lib", "vkscript")  # where the binary looks for them
LICENSES = Path("share", "doc", "vkscript", "THIRD_PARTY_LICENSES")


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = Path(tempfile.mkdtemp())
        release = Path(os.environ.get("VKSCRIPT_RELEASE") or self.build_release())
        if version == "editable":  # the package then finds the clone's own binary
            return
        stubs = self.stage / "api.pyi"
        stubs.write_bytes(subprocess.check_output([release / PROGRAM, "bridge", "--stubs"]))
        carried = {release / part: part for part in (PROGRAM, COMPILERS, LICENSES)} | {stubs: Path(stubs.name)}
        build_data["force_include"] |= {str(source): f"vkscript/{part.as_posix()}" for source, part in carried.items() if source.exists()}
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def build_release(self) -> Path:
        if not shutil.which("go"):
            raise RuntimeError("building vkscript needs Go (https://go.dev/dl/) and a C compiler; a wheel needs neither")
        root = Path(self.root)
        build = ["go", "build", "-ldflags", f"-X main.version={self.metadata.version}", "-o", str(PROGRAM), "./cmd/vkscript"]
        subprocess.run(build, cwd=root, env=os.environ | {"CGO_ENABLED": "1"}, check=True)
        if os.name == "posix" and subprocess.call([root / "tools/link-shaderc.sh", root / COMPILERS]) != 0:
            self.app.display_warning("The wheel carries no shader compiler, and will use this machine's glslc or libshaderc.")
        return root

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.stage)
