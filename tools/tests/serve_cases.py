# SPDX-License-Identifier: GPL-2.0
"""numachip serve and nc_stat_d, on the guest's loopback."""

import contextlib
import json
import re
import socket
import struct
import subprocess
import time
from pathlib import Path

from doctor_cases import as_nobody
from harness import background, emu, fails, near, run, setting, true_counts, truth, wait_for

HIT, MISS = "rem_hreq_ctag_hit", "rem_hreq_ctag_miss"
EVENTS = (HIT, MISS, "cave_in_nonposted", "cave_out_nonposted", "cave_in_probe", "cave_out_probe")


@contextlib.contextmanager
def daemon(command, addresses=1):
    """Yields the process, with the ports it took and all that it said."""
    with background(command, stderr=subprocess.PIPE) as process:
        process.ports, process.said = [], ""
        while len(process.ports) < addresses:
            line = process.stderr.readline()
            assert line, process.said
            process.said += line
            process.ports += map(int, re.findall(r"serving .*127\.0\.0\.1:(\d+)", line))
        yield process
        process.terminate()
        process.said += process.stderr.read()
        assert process.wait() == 0, process.said


def connect(port, request=b""):
    client = socket.create_connection(("127.0.0.1", port), timeout=60)
    client.sendall(request)
    return client


def exchange(port, request):
    with connect(port, request) as client:
        return client.makefile("rb").read().decode()


def scrape(port):
    text = exchange(port, b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n")
    return {name: float(value) for name, value in re.findall(r"^(numachip\S+) (\S+)$", text, re.M)}


def is_closed(client):
    """Sooner than any deadline of the daemon's."""
    client.settimeout(5)
    try:
        return client.makefile("rb").read() is not None
    except ConnectionResetError:
        return True


def ask(client, chips):
    """One exchange of the old protocol: the ten numbers of each chip."""
    client.sendall(bytes(20))
    client.sendall(bytes(28))
    reply = client.recv(1 << 16)
    name = b"PAPI_L1_NAV".ljust(20, b"\0")
    assert reply[:48] == struct.pack("<II", chips, 0) + name + name
    assert len(reply) == 48 + 80 * chips
    return list(struct.iter_unpack("<10q", reply[48:]))


def test_the_old_protocol_is_exact():
    chips = len(truth(HIT))
    with daemon("nc_stat_d 0") as server, connect(server.ports[0]) as eager:
        with true_counts(*EVENTS) as true:
            emu("step all 123457")
            replies = [ask(eager, chips)]
            emu(f"step {chips - 1} 1000000")
            late = connect(server.ports[0])
            late_replies = [ask(late, chips)]
            for _ in range(2):
                emu("step all 54321")
                replies.append(ask(eager, chips))
        late_replies.append(ask(late, chips))

    assert f"give 0.0.0.0:{server.ports[0]}" in server.said
    for seen in (replies, late_replies):
        for chip in range(chips):
            expected = [true[event][chip] for event in EVENTS]
            assert [seen[-1][chip][i] for i in (2, 3, 6, 7, 8, 9)] == expected
            assert [sum(reply[chip][i] for reply in seen) for i in (0, 1, 4, 5)] == expected[:4]


def test_metrics_and_the_stream_are_true():
    with daemon("numachip serve -l 0 -I 200") as server:
        [port] = server.ports
        stream = connect(port, b"GET /stream HTTP/1.0\n\n").makefile()
        with true_counts(*EVENTS) as true:
            emu("step 1 3000000")

        lines = (json.loads(line) for line in stream if line.startswith("{"))
        busy = next(line for line in lines if line["run"] and line["counts"][HIT])
        assert (busy["chip"], busy["counts"]) == (1, {event: true[event][1] for event in EVENTS})
        near(busy["metrics"]["remote_cache_hit_ratio"],
             true[HIT][1] / (true[HIT][1] + true[MISS][1]), 1e-12)

        values = scrape(port)
        for event in EVENTS:
            assert [values[f'numachip_events_total{{chip="{chip}",event="{event}"}}']
                    for chip in range(3)] == true[event]
        assert values[f'numachip_coverage_ratio{{chip="1",name="{HIT}"}}'] == 1
        assert str(values['numachip_remote_cache_hit_ratio{chip="0"}']) == "nan"


def test_it_serves_without_privilege():
    program, _ = as_nobody("numachip")
    # As the systemd unit starts it: not root, with two ambient capabilities.
    caps = "+sys_admin,+perfmon"
    as_unit = f"setpriv --reuid 1 --regid 1 --clear-groups --inh-caps {caps} --ambient-caps {caps}"
    for prefix, user in (("", "65534"), (as_unit, "1")):
        with daemon(f"{prefix} {program} serve -l 0 -I 50") as server:
            text = Path(f"/proc/{server.pid}/status").read_text()
            status = dict(re.findall(r"^(\w+):[ \t]*(.*)$", text, re.M))
            assert status["Uid"].split() == status["Gid"].split() == [user] * 4
            assert {int(status[name], 16) for name in ("CapEff", "CapPrm", "CapAmb")} == {0}
            assert (status["NoNewPrivs"], status["Groups"]) == ("1", "")
            wait_for(lambda: any("events_total" in name for name in scrape(server.ports[0])))


def test_malformed_clients_are_refused():
    with daemon("numachip serve -l 0 --vendor 0", 2) as server:
        http, vendor = server.ports
        for request, status in (
            (b"POST /metrics HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", 405),
            (b"GET /../etc/passwd HTTP/1.1\r\n\r\n", 404),
            (b"\x16\x03\x01", 400),
            (b"GET /\r\n", 400),
            (b"GET / HTTP/1.1\r\nX: " + b"x" * 9000, 431),
        ):
            assert exchange(http, request).startswith(f"HTTP/1.1 {status} ")
        assert exchange(http, b"HEAD /metrics HTTP/1.1\r\n\r\n").endswith("\r\n\r\n")
        assert is_closed(connect(vendor, bytes(48 * 17)))
        assert ask(connect(vendor), 3)


def test_bad_clients_harm_nobody_and_the_limit_holds():
    with daemon("numachip serve -l 0 --vendor 0 -I 100 --max-clients 4", 2) as server:
        http, vendor = server.ports
        for port, request in ((http, b"GET /stream HTTP/1.1\r\n\r\n"), (vendor, bytes(48))):
            with connect(port, request) as vanishing:
                vanishing.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        good = connect(vendor)
        ask(good, 3)
        ask(good, 3)

        silent, slow = connect(vendor), connect(http, b"GET / HTTP/1.1\r\n")
        streaming = connect(http, b"GET /stream HTTP/1.1\r\n\r\n")
        assert streaming.recv(1)
        ask(good, 3)
        assert exchange(http, b"").startswith("HTTP/1.1 503 ")
        assert is_closed(connect(vendor))

        # To drip a request in does not put off its deadline.
        with contextlib.suppress(OSError):
            for _ in range(12):
                time.sleep(1)
                slow.sendall(b"X: y\r\n")
        ask(good, 3)
        assert is_closed(slow) and is_closed(silent)
        assert scrape(http)


def test_a_client_that_does_not_read_loses_its_place():
    with setting("/proc/sys/net/ipv4/tcp_wmem", "4096 4096 4096"), \
            daemon("numachip serve -l 0 -I 200 --max-clients 1") as server:
        [port] = server.ports
        with socket.socket() as deaf:
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            deaf.connect(("127.0.0.1", port))
            deaf.sendall(b"GET /stream HTTP/1.1\r\n\r\n")
            assert exchange(port, b"").startswith("HTTP/1.1 503 ")

            def is_served():
                with contextlib.suppress(ConnectionError):
                    return scrape(port)
            wait_for(is_served, 60)


def test_daemon_mistakes_are_named():
    fails("nc_stat_d", 2, "give a port")
    fails("nc_stat_d 70000", 2, "neither a port")
    fails("numachip serve -l 0 --user absent", 1, "no user 'absent'")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run(f"nc_stat_d {taken.getsockname()[1]}", 1).stderr.index("Address already in use")
