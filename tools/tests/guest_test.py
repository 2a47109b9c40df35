#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""guest_test.py BUILD [TEST...]: the tools' tests that need three emulated chips."""

import agreement_cases
import compat_cases
import doctor_cases
import serve_cases
import stat_cases
import top_cases
from harness import emu, run_tests

run_tests(stat_cases, agreement_cases, doctor_cases, top_cases, serve_cases, compat_cases,
          before_each=lambda: emu("stop"))
