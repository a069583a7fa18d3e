"""The installer picks the CuPy that the driver and the card can run."""

import os
import subprocess
import sys

import pytest

from tests.shared import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The installer is a Bash script")


@pytest.mark.parametrize(
    ("banner", "cards", "extra"),
    [
        ("| NVIDIA-SMI 550.54  Driver Version: 550.54  CUDA Version: 12.4 |", "9.0", "cuda12"),
        ("| NVIDIA-SMI 580.65  Driver Version: 580.65  CUDA Version: 13.0 |", "7.5", "cuda13"),
        ("| NVIDIA-SMI 610.43  KMD Version: 610.43  CUDA UMD Version: 13.3 |", "12.0", "cuda13"),
        ("| NVIDIA-SMI 580.65  Driver Version: 580.65  CUDA Version: 13.0 |", "6.1", "cuda12"),
        ("| NVIDIA-SMI 580.65  Driver Version: 580.65  CUDA Version: 13.0 |", "10.0 7.0", "cuda12"),
        ("| NVIDIA-SMI 580.65  Driver Version: 580.65  CUDA Version: 13.0 |", "N/A", "cuda13"),
        ("| NVIDIA-SMI 470.82  Driver Version: 470.82  CUDA Version: 11.4 |", "3.7", ""),
        ("NVIDIA-SMI has failed", "", ""),
    ],
)
def test_the_extra_suits_the_driver_and_the_oldest_card(tmp_path, banner, cards, extra):
    tool = tmp_path / "nvidia-smi"
    tool.write_text(f'#!/bin/sh\nif [ $# = 0 ]; then echo "{banner}"; else printf "%s\\n" {cards}; fi\n')
    tool.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output([ROOT / "scripts" / "gpu_extra"], env=environment, text=True)
    assert printed.strip() == extra
