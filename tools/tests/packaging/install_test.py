# SPDX-License-Identifier: GPL-2.0
"""make install and make uninstall, into a directory of the test's own."""

import os
import re
import shutil
from pathlib import Path

from support import TOP, fails, run


def make(arguments, status=0, tree=TOP):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return run(f"make -s -C {tree} DESTDIR={Path.cwd()}/root {arguments}", status, env=outside)


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def test_installed_tools_work_away_from_the_checkout():
    root = Path("root/opt/n").absolute()
    make("install prefix=/opt/n")
    assert f"=> {root}/bin/../lib/libnumachip.so.1 " in run(f"ldd {root}/bin/numachip").stdout
    assert "coherence" in run(f"{root}/bin/numachip list groups").stdout
    fails(f"{root}/bin/nc_stat_d 0", 1, "has no NumaChip")
    assert "1    6  Requests that missed" in run(f"{root}/bin/nc_perf help -counter-mask").stdout
    unit = (root / "lib/systemd/system/numachip.service").read_text()
    assert "\nExecStart=/opt/n/bin/numachip serve" in unit

    flags = run(f"env PKG_CONFIG_SYSROOT_DIR={root.parents[1]}"
                f" PKG_CONFIG_LIBDIR={root}/lib/pkgconfig pkg-config --cflags --libs numachip")
    run(f"cc -o example {root}/share/doc/numachip/examples/example.c {flags.stdout}")
    fails(f"env LD_LIBRARY_PATH={root}/lib ./example", 1, "has no NumaChip")

    [module] = root.glob("lib/python3*/dist-packages/numachip.py")
    run(f"env -u PYTHONDONTWRITEBYTECODE PYTHONPATH={module.parent} /usr/bin/python3 -c"
        " 'import numachip; numachip.begin(\"a\")'")
    assert {"include/numachip.f90", "share/numachip/alerts.yml", "share/numachip/grafana.json",
            "share/numachip/slurm-prolog"} <= files(root)
    assert {f"share/man/man{page.stem[-1]}/{page.stem}"
            for page in (TOP / "Documentation/man").glob("*.rst")} <= files(root)

    assert set((TOP / "tools/tests/released/files.txt").read_text().split()) <= files(root)
    assert list(root.glob("src/numachip-pmu-*/dkms.conf"))
    make("install-tools prefix=/opt/n")
    (root / "bin/theirs").touch()
    make("uninstall prefix=/opt/n")
    assert files(root) == {"bin/theirs"} and not list(root.rglob("*numachip*"))


def test_install_spares_files_that_are_not_ours():
    theirs = Path("root/usr/local/bin/nc_perf")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("vendor")
    assert "nc_perf is there already" in make("install", 2).stderr
    assert "nothing was installed" in make("uninstall", 2).stderr
    assert files(Path("root")) == {"usr/local/bin/nc_perf"} and theirs.read_text() == "vendor"


def test_goals_work_together_in_parallel():
    shutil.copytree(TOP, "tree", symlinks=True,
                    ignore=lambda path, _: ["build", ".git"] if Path(path) == TOP else [])
    result = make("-j4 CFLAGS=-O0 clean tools install-tools", tree="tree")
    steps = re.findall(r"^  (?:CC|LD|MAN) .*", result.stdout + result.stderr, re.M)
    assert steps and len(steps) == len(set(steps))
    assert "counter_start" in run("nm -D root/usr/local/lib/libnumachip_user.so.1").stdout
