# SPDX-License-Identifier: GPL-2.0
"""numachip top, on a real terminal."""

import contextlib
import re
from pathlib import Path

from harness import emu, run, truth, wait_for


def tmux(arguments):
    return run(f"tmux -S socket {arguments}").stdout


def screen_has(pattern):
    return wait_for(lambda: re.search(pattern, tmux("capture-pane -p"), re.M))


@contextlib.contextmanager
def top(arguments):
    tmux(f"new-session -d -x 80 -y 24 'numachip top {arguments}; echo $? >status'")
    try:
        yield
    finally:
        tmux("send-keys q")
    assert wait_for(lambda: Path("status").exists() and Path("status").read_text()) == "0\n"


def test_top_shows_the_hot_chip_and_survives_resizing():
    for chip, profile in enumerate(("idle", "streaming", "cpu-bound")):
        emu(f"profile {chip} {profile}")
    emu("run")

    with top("-I 300"):
        screen_has(r"^remote_cache_hit_ratio \(1/12\)")
        tmux("send-keys Tab h")
        screen_has(r"^remote_bandwidth[^$]*  0\. .*  1@ .*MB/s +2\. [^$]*^chip 1: ")
        tmux("resize-window -x 12 -y 8")
        screen_has(r"^  0\. +1@$")
        tmux("send-keys Right")
        screen_has(r"^  2\.$")
        tmux("resize-window -x 30 -y 3")
        screen_has("too small")
        tmux("resize-window -x 100 -y 30")
        tmux("send-keys Space")
        screen_has(r"PAUSED[^$]*^chip 2: ")


def test_top_fits_every_chip():
    chips = len(truth("chip_cycles"))
    emu("run")
    with top("-I 2000"):
        screen = screen_has(r"(?s)\A.*^chip 0: .*q quit")[0]
        tiles = re.findall(r"(\d+)[-.:=+*#@](?= |$)", screen.split("\n\n")[1], re.M)
        assert tiles == list(map(str, range(chips))), screen
