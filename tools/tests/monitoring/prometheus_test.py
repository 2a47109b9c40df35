# SPDX-License-Identifier: GPL-2.0
"""The alerts and Grafana's queries in a real Prometheus, which scrapes an emulated machine."""

import contextlib
import json
import math
import re
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from machine import CACHE
from serving import free_port
from support import TOP, background, run, wait_for

PROMETHEUS = CACHE / "prometheus/usr/bin"
MONITORING = TOP / "tools/monitoring"

# Each connection to the second port brings on the next mishap.
GUEST = """
numachip-emu profile all streaming
next() {{ /run/busybox nc -l -p {cue} -e true; }}
numachip serve -I 500 -l 0.0.0.0:{port} 2>&1 &
next; numachip-emu profile all silent
next; echo 0 >/sys/devices/system/cpu/cpu2/online
next; /run/busybox devmem 0x3fff0010bfc4 32 0; /run/busybox devmem 0x3fff0010bfc0 32 0
wait
"""


class Site:
    def __init__(self):
        self.port, self.cue, self.prometheus = free_port(), free_port(), free_port()

    def ask(self, path, **parameters):
        with contextlib.suppress(OSError), urllib.request.urlopen(
                f"http://127.0.0.1:{self.prometheus}/api/v1/{path}?"
                f"{urllib.parse.urlencode(parameters)}", timeout=30) as reply:
            return json.load(reply)["data"]

    def query(self, text):
        return (self.ask("query", query=text) or {}).get("result", [])

    def firing(self):
        return {(alert["labels"]["alertname"], alert["labels"].get("chip"))
                for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing"}

    def go_on(self):
        with socket.create_connection(("127.0.0.1", self.cue), timeout=60) as cue:
            cue.recv(1)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site, directory = Site(), tmp_path_factory.mktemp("prometheus")
    (directory / "config.yml").write_text(json.dumps({
        "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
        "rule_files": [str(MONITORING / "alerts.yml")],
        "scrape_configs": [{"job_name": "numachip",
                            "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}]}]}))
    boot = [TOP / "tools/emulator/boot.py", "--traffic", "profiles", "--chips", "3",
            "--cpus-per-chip", "1", "--forward", str(site.port), "--forward", str(site.cue),
            GUEST.format(port=site.port, cue=site.cue)]

    with subprocess.Popen(boot, stdout=subprocess.PIPE, text=True, cwd=TOP) as guest:
        try:
            assert "serving" in guest.stdout.readline()
            with background(f"{PROMETHEUS}/prometheus --config.file=config.yml"
                            f" --web.listen-address=127.0.0.1:{site.prometheus}"
                            " --storage.tsdb.path=data", cwd=directory, stderr=subprocess.DEVNULL):
                wait_for(lambda: site.query("count_over_time(numachip_events_total[5m]) > 3"))
                yield site
        finally:
            guest.terminate()


def test_the_rules():
    run(f"{PROMETHEUS}/promtool test rules {Path(__file__).parent}/alerts_test.yml")
    tested = (Path(__file__).parent / "alerts_test.yml").read_text()
    for name in re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text()):
        assert f"- alertname: {name}\n" in tested


def test_every_query_of_the_grafana_dashboard_finds_its_data(site):
    dashboard = json.loads((MONITORING / "grafana.json").read_text())
    instance = f"127.0.0.1:{site.port}"

    def fill(query):
        for name, value in (("$instance", instance), ("$chip", ".*"), ("$__range", "1h"),
                            ("$__rate_interval", "5m")):
            query = query.replace(name, value)
        return query

    choices = {}
    for variable in dashboard["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        choices[variable["name"]] = site.ask(f"label/{label}/values", **{"match[]": fill(series)})
    assert choices == {"instance": [instance], "chip": ["0", "1", "2"]}

    found = {}
    for panel in dashboard["panels"]:
        [target] = panel["targets"]
        values = [float(row["value"][1]) for row in site.query(fill(target["expr"]))]
        assert len(values) == (1 if panel["type"] == "stat" else 3), panel["title"]
        assert all(map(math.isfinite, values)), panel["title"]
        found[panel["title"]] = values
    assert [found.pop(title) for title in ("Chips counted", "Interference",
                                           "Chips with inexact counts")] == [[3], [0], [0] * 3]
    assert abs(found.pop("Oldest read")[0]) < 60
    assert max(found["Remote-cache hit ratio"]) < 1 and min(map(min, found.values())) > 0


def test_the_alerts_fire_when_it_happens(site):
    wait_for(lambda: site.firing() == {("NumachipFinding", chip) for chip in "012"})
    site.go_on()
    wait_for(lambda: not site.firing())
    site.go_on()
    assert wait_for(site.firing) == {("NumachipChipLost", "2")}
    [lost], [live] = (site.query(f'numachip_last_read_timestamp_seconds{{chip="{chip}"}}')
                      for chip in (2, 0))
    assert float(live["value"][1]) - float(lost["value"][1]) > 10

    site.go_on()
    wait_for(lambda: len(site.firing()) > 1)
    assert site.firing() == {("NumachipChipLost", "2"), ("NumachipInterference", "1")}
