# SPDX-License-Identifier: GPL-2.0
"""The command line, on a machine with no NumaChip."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support import TOP, fails, run

MANUAL = TOP / "Documentation/man"


def test_a_machine_with_no_chip_is_told_so():
    fails("numachip doctor", 1, "has no NumaChip")
    fails("numachip stat true", 1, "has no NumaChip")
    assert len(run("numachip list events").stdout.splitlines()) == 62


@pytest.mark.parametrize("arguments, status, message", [
    ("stats", 2, "nearest is 'stat'"),
    ("stat --jsno", 2, "nearest is '--json'"),
    ("list metric", 2, "nearest is 'metrics'"),
    ("stat -I 1s", 2, "-I must be a whole number from 1 to 86400000, not '1s'"),
    ("stat -M", 2, "-M needs a value"),
    ("stat --csv --outp", 2, "--outp needs a value"),
    ("report file --json=1", 2, "--json takes no value"),
    ("stat -Zq", 2, "no option '-Z'"),
    ("stat --re 2", 2, "several options start with '--re'"),
    ("doctor now", 2, "unexpected argument 'now'"),
    ("stat --csv --json", 2, "one of --csv and --json"),
    ("list metrics retry_ratoi", 2, "nearest is 'retry_ratio'"),
    ("list metrics evnts", 2, "nearest is 'events'"),
    ("stat --log-fd 77 true", 2, "descriptor 77 is not open for writing"),
    ("record --pattern %d true", 2, "knows %p, %h and %%, but not '%d'"),
    ("stat --pattern a% true", 2, "but not '%'"),
    ("stat -o a --log-fd 2 true", 2, "choose one of -o, --pattern and --log-fd"),
    ("stat --duration 1e3", 2, "must be seconds"),
    ("stat --duration 1 -r 2 true", 2, "-r cannot repeat"),
    ("stat -p 1 --cgroup /", 2, "one -p or one --cgroup"),
    ("stat --json --no-counts", 2, "JSON keeps its counts"),
    ("stat --connect 70000", 2, "from 1 to 65535"),
    ("top", 2, "needs a terminal"),
    ("list --metric-file absent.json", 1, "absent.json: No such file"),
])
def test_usage_errors_name_the_nearest_match(arguments, status, message):
    fails(f"numachip {arguments}", status, message)


@pytest.mark.parametrize("command", [
    "numachip banana", "numachip stat --banana", "numachip list banana", "nc_perf -banana",
    "numachip list events banana", "numachip list --metric-file banana.json",
])
def test_what_is_not_near_is_not_offered(command):
    Path("banana.json").write_text('[{"MetricName": "a", "MetricExpr": "banana"}]')
    said = output_bytes(*command.split()).decode()
    assert "banana" in said and "nearest" not in said


@pytest.mark.parametrize("words, expected", [
    ("metrics RETRY_RATIO", ["retry_ratio"]),
    ("metrics '*_hit_*' events chip_*", ["remote_cache_hit_ratio", "tag_cache_hit_ratio",
                                         "chip_cycles"]),
    ("metrics contention", ["data_read_stall_ratio", "request_conflict_ratio", "retry_ratio",
                            "lock_pending_ratio"]),
    ("groups cache", ["cache"]),
])
def test_list_takes_names(words, expected):
    assert run(f"numachip list --names {words}").stdout.split() == expected


def test_markers_can_be_compiled_out():
    Path("p.c").write_text("""
        #include <numachip.h>
        int main(void) { const char *name = "a"; NUMACHIP_BEGIN(name); NUMACHIP_END(name); }
    """)
    compile_ = f"cc -Wall -Wextra -Werror -I{TOP}/tools/lib/include p.c"
    run(f"{compile_} -DNUMACHIP_NO_MARKERS")
    fails(compile_, 1, "numachip_marker_begin")


def test_a_python_program_runs_even_if_the_library_cannot_be_loaded():
    result = run(f"env PYTHONPATH={TOP}/tools/bindings/python NUMACHIP_MARKERS=x"
                 f" NUMACHIP_LIBRARY=absent /usr/bin/python3 -B"
                 f" {TOP}/tools/tests/bindings/marked.py +a '!echo ran' -a")
    assert result.stdout == "ran\n" and "the markers are off" in result.stderr


@pytest.mark.parametrize("words, expected", [
    ("con", "contention"),
    ("stat -M cache,ret", "cache,retry_ratio"),
    ("stat -e chi", "chip_cycles"),
    ("stat --js", "--json"),
    ("top --metrics = ret", "retry_ratio"),
    ("list ev", "events"),
    ("list --metric-file ev", ""),
])
def test_bash_completes(words, expected):
    script = f"""
        . {TOP}/tools/numachip/cmd/numachip.bash
        COMP_WORDS=(numachip {words})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _numachip numachip "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[*]}}"
    """
    assert run("bash", input=script).stdout.strip() == expected


def subcommands():
    names = re.findall(r"^  ([a-z]+)  ", run("numachip --help").stdout, re.M)
    assert "stat" in names
    return names


def manual_sections(page):
    """The text under each of a page's headings."""
    parts = re.split(r"^(\w.*)\n=+\n", (MANUAL / f"{page}.1.rst").read_text(), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def documented_options(section):
    """Each entry of a section's option list as its spellings, such as ("-o", "--output")."""
    terms = re.findall(r"^(--?[a-zA-Z].*)\n  \S", section, re.M)
    return [tuple(form.split()[0] for form in term.split(", ")) for term in terms]


def options_in_help(command):
    text = run(f"numachip {command} --help").stdout
    return [tuple(forms.split(", "))
            for forms in re.findall(r"^ {2,6}(-\w, --[\w-]+|--?\w[\w-]*)", text, re.M)]


def test_each_subcommand_has_a_page_with_an_example():
    names = subcommands()
    assert {path.name for path in MANUAL.glob("numachip-*.1.rst")} == {
        f"numachip-{name}.1.rst" for name in names}
    overview = manual_sections("numachip")["Subcommands"]
    assert re.findall(r"^numachip-(\w+)\(1\)$", overview, re.M) == names
    for name in names:
        example = manual_sections(f"numachip-{name}").get("Example", "")
        # The command, and a line of its output.
        assert re.search(rf"^  # numachip {name}\b.*\n+  [^#\n]", example, re.M), name


def test_each_page_documents_the_options_of_its_help():
    """A page takes in a section of numachip(1) with a line such as: | "Choosing chips": -c"""
    shared = {title: documented_options(text)
              for title, text in manual_sections("numachip").items()}
    for name in subcommands():
        text = manual_sections(f"numachip-{name}")["Options"]
        documented = documented_options(text) + shared["Getting help"]
        for title, listed in re.findall(r'^\| "(.*)": (.*)', text, re.M):
            assert listed.split(", ") == [forms[0] for forms in shared[title]], (name, title)
            documented += shared[title]
        assert sorted(documented) == sorted(options_in_help(name)), name


# ESC, DEL, and CSI as a character.
CONTROLS = "\x1b\x7f\x9b"


def output_bytes(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def assert_is_plain(output):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", output.decode()), output


def test_a_files_text_has_no_control_codes():
    text = f"café{CONTROLS}end"
    Path("my.json").write_text(json.dumps([{
        "MetricName": "mine", "MetricExpr": "chip_cycles", "MetricGroup": text,
        "BriefDescription": text, "ScaleUnit": f"1{text}"}]))
    output = output_bytes("numachip", "list", "--metric-file", "my.json", "metrics", "groups")
    assert "café   end" in output.decode()
    assert_is_plain(output)


@pytest.mark.parametrize("command", [
    "numachip {}", "numachip stat --{}", "numachip stat -I {}", "numachip list --metric-file {}",
    "numachip list --metric-file bad.json", "numachip serve -l {}", "nc_perf {}",
])
def test_errors_have_no_control_codes(command):
    # The last is CSI as a byte on its own.
    text = CONTROLS.encode() + b"\x9b"
    Path("bad.json").write_bytes(b'[{"MetricName": ' + CONTROLS.encode() + b"}]")
    output = output_bytes(*command.encode().replace(b"{}", text).split())
    assert output
    assert_is_plain(output)
