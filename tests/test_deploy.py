import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNIT = (Path(__file__).parents[1] / "deploy/paddyscan@.service").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit_on_a_machine_without_a_gpu(tmp_path):
    unit = tmp_path / "paddyscan@serve.service"
    unit.write_text(UNIT.replace("/opt/paddyscan/bin/paddyscan", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


def test_cuda_is_made_ready_before_the_hardening_applies():
    assert {
        "Wants=modprobe@nvidia_uvm.service",
        "After=modprobe@nvidia_uvm.service",
        "ExecStartPre=-+/usr/bin/nvidia-modprobe -c0 -u",
    } <= set(UNIT.splitlines())
