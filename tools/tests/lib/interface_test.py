# SPDX-License-Identifier: GPL-2.0
"""What the libraries export is documented."""

import re

import pytest

from support import BUILD, TOP, run


def exported(library):
    return re.findall(r" T (\w+)", run(f"nm -D --defined-only {BUILD}/lib/{library}.so").stdout)


def test_the_manual_names_every_function():
    words = re.findall(r"\w+", (TOP / "Documentation/man/libnumachip.3.rst").read_text())
    names = exported("libnumachip")
    assert names and set(names) - set(words) == set()


@pytest.mark.parametrize("library, folder", [("libnumachip", "lib"),
                                             ("libnumachip_user", "compat")])
def test_every_function_has_a_comment(library, folder):
    headers = "".join(path.read_text() for path in (TOP / "tools" / folder).glob("include/*.h"))
    commented = re.findall(r"\*/\n[\w *]*?(\w+)\(", headers)
    names = exported(library)
    assert names and set(names) - set(commented) == set()
