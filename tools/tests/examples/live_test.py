# SPDX-License-Identifier: GPL-2.0
"""The daemon's episodes, and top's line, for programs that start and end at known times."""

import time

import pytest

from serving import daemon, get, scrape
from support import background, run, wait_for
from terminal import screen_has, top

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

INTERVAL = 0.25
EVENTS = "-M overview,invalidation_rate"


@pytest.fixture
def examples():
    """The first use of a file takes it from the host."""
    for example in ("first_touch", "false_sharing", "hot_lock"):
        run(f"{example} --fixed --work 1")


def episodes(port):
    return get(port, "/findings")[0]["episodes"]


@pytest.mark.parametrize("command, kind", [("sweep read 96 0 1 1", "placement"),
                                           ("false_sharing --work 50", "sharing")])
def test_an_episode_has_its_faults_times_and_keeps_its_figures(examples, command, kind):
    with daemon(f"numachip serve -l 0 -I {1000 * INTERVAL:.0f} {EVENTS}") as server:
        [port] = server.ports
        time.sleep(1)
        clock = get(port, "/state")[0]["runs"][0]["clock"]
        start = time.time() - clock
        output = run(command).stdout
        end = time.time() - clock
        # It says for how long it has fetched.
        start = end - float(output) if kind == "placement" else start
        time.sleep(3 * INTERVAL)
        [episode] = episodes(port)
        print(f"from {start:.2f} to {end:.2f}, and listed from {episode['start']:.2f} to"
              f" {episode['end']:.2f}")
        assert (episode["kind"], episode["ongoing"]) == (kind, False)
        assert abs(episode["start"] - start) < 3 * INTERVAL > abs(episode["end"] - end)
        assert get(port, "/findings")[0]["findings"] == []
        labels = f'{{chip="{episode["chips"][0]}",kind="{kind}"}}'
        assert [scrape(port)[f"numachip_{name}{labels}"]
                for name in ("finding", "findings_total")] == [0, 1]
        time.sleep(5)
        assert episodes(port) == [episode]


def test_what_goes_on_is_in_findings_metrics_and_top():
    with daemon(f"numachip serve -l 0 -I 250 {EVENTS}") as server, top(f"-I 250 {EVENTS}"):
        [port] = server.ports
        with background("sweep read 400 0 1 100"):
            [finding] = wait_for(lambda: get(port, "/findings")[0]["findings"])
            assert (finding["kind"], finding["chips"], finding["homes"]) == ("placement", [1], [0])
            assert {name for name, value in scrape(port).items()
                    if name.startswith("numachip_finding{") and value} == {
                        'numachip_finding{chip="1",kind="placement"}'}
            screen_has(r"^Now: likely placement: chip 1 fetches .* from chip 0")
        screen_has("^Now: nothing found")


def test_a_healthy_hour_has_no_episode(examples):
    with daemon(f"numachip serve -l 0 {EVENTS}") as server:
        end = time.monotonic() + 3600
        while time.monotonic() < end:
            for example in ("first_touch", "false_sharing", "hot_lock"):
                run(f"{example} --fixed")
                time.sleep(30)
        assert get(server.ports[0], "/state")[0]["end"] >= 3600
        assert episodes(server.ports[0]) == []
