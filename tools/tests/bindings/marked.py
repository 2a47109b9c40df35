# SPDX-License-Identifier: GPL-2.0
"""See marked.c."""

import os
import sys

import numachip

regions = {}
for word in sys.argv[1:]:
    if word[0] == "+":
        regions[word[1:]] = numachip.region(word[1:])
        regions[word[1:]].__enter__()
    elif word[0] == "-":
        regions[word[1:]].__exit__(None, None, None)
    else:
        os.system(word[1:])
