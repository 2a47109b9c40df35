# SPDX-License-Identifier: GPL-2.0
"""In the guest, does what dashboard_test.py orders by name: director.py HTTP_PORT ORDER_PORT."""

import contextlib
import json
import socket
import subprocess
import sys
import threading
import time

from guest import chip_offline, emu, true_counts
from serving import EVENTS, stream
from support import run

PERIOD = 16384
server = None


def stop():
    if server:
        server.terminate()
        assert server.wait() == 0


def serve(options=""):
    global server
    stop()
    server = subprocess.Popen(f"numachip serve -I 500 -l 0.0.0.0:{sys.argv[1]} {options}".split(),
                              stderr=subprocess.PIPE, text=True)
    assert "serving" in server.stderr.readline()


def begin():
    emu("run")
    serve()


def count_one_step():
    """A new daemon, which counts nothing but what this returns. Chip 3 has none of it."""
    emu("stop")
    serve()
    with true_counts(*EVENTS) as true:
        for chip in range(3):
            emu(f"step {chip} {PERIOD}")
    return true


def step_in_periods():
    """From now on, an interval has whole periods of the traffic, and so its exact ratios."""
    def keep_stepping(process):
        while process.poll() is None:
            for chip in range(3):
                emu(f"step {chip} {100 * PERIOD}")
            time.sleep(0.2)

    true = count_one_step()
    threading.Thread(target=keep_stepping, args=[server], daemon=True).start()
    return true


def take_chip_2_offline():
    with chip_offline(2):
        lines = stream(int(sys.argv[1]))
        for _ in range(3):
            next(line for line in lines if line["chip"] == 2 and "lost" in line["causes"])


ORDERS = {
    **{order.__name__: order
       for order in (stop, begin, count_one_step, step_in_periods, take_chip_2_offline)},
    "serve_two_chips": lambda: serve("-c 0-1"),
    "serve_two_chips_briefly": lambda: serve("-c 0-1 --keep 10"),
    "serve_with_sharing": lambda: serve("-M overview,invalidation_rate"),
    "serve_with_short_history": lambda: serve("--keep 4"),
    "stop_chips": lambda: emu("stop"),
    "scramble": lambda: emu("set scramble 7"),
    "share_chip_2": lambda: run("numachip stat -c 2 -M coherence -- sleep 2").returncode,
}

with socket.create_server(("", int(sys.argv[2]))) as listener:
    print("ready", flush=True)
    while True:
        with listener.accept()[0] as client, contextlib.suppress(ConnectionError):
            answer = ORDERS[client.makefile().readline().strip()]()
            client.sendall(f"{json.dumps(answer)}\n".encode())
