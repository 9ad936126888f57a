"""What a run of the benchmarks was asked for, and where its files lie."""

import dataclasses
import os
import pathlib
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"
SHARED_DATA = pathlib.Path(os.environ.get("KINO_SHARED", ROOT.parent / "shared")) / "data"
EFFORTS = ("smoke", "usual", "full")


@dataclasses.dataclass(frozen=True)
class Settings:
    build: pathlib.Path
    scratch: pathlib.Path
    only: str
    device: str
    precision: str
    effort: str
    seed: int

    @property
    def kino(self) -> pathlib.Path:
        return self.build / "kino"

    @property
    def torch_device(self) -> str:
        """Kino's "cpu:avx2" is PyTorch's "cpu"."""
        return self.device.partition(":")[0]

    @property
    def torch_precision(self) -> str:
        """PyTorch has no int16, and on a CPU nothing else that rounds as little."""
        if self.precision == "auto" and self.torch_device == "cuda":
            return "bf16"
        return "fp32" if self.precision in ("auto", "int16") else self.precision

    @property
    def machine_options(self) -> list[str]:
        return [f"device={self.device}", f"precision={self.precision}"]

    @property
    def smoke(self) -> bool:
        return self.effort == "smoke"

    def scaled(self, count: int) -> int:
        """The size of a generated set."""
        return max(count // 20, 4) if self.smoke else count

    def wants(self, row: str) -> bool:
        """Also tells the user of a row that is about to be timed."""
        wanted = self.only.lower() in row.lower()
        if wanted:
            print(f"timing {row}", file=sys.stderr, flush=True)
        return wanted

    def new_folder(self) -> pathlib.Path:
        return pathlib.Path(tempfile.mkdtemp(dir=self.scratch))
