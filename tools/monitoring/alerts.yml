# SPDX-License-Identifier: GPL-2.0
# Prometheus's alerts for "numachip serve", scraped as the job "numachip".
groups:
  - name: numachip
    rules:
      - alert: NumachipDaemonDown
        expr: up{job="numachip"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "numachip serve on {{ $labels.instance }} does not answer"
          description: "See: systemctl status numachip"

      # Taking CPUs offline and back, as a suspend does, is over sooner.
      - alert: NumachipChipLost
        expr: numachip_interval_spoiled{cause="lost"} == 1
        for: 15s
        labels:
          severity: warning
        annotations:
          summary: "Chip {{ $labels.chip }} of {{ $labels.instance }} is not counted"
          description: "None of its CPUs is online. See: numachip doctor"

      # The second part catches a chip that was spoiled before its first scrape.
      - alert: NumachipInterference
        expr: >-
          increase(numachip_interference_total[10m]) > 0
          or (numachip_interference_total > 0 unless numachip_interference_total offset 10m)
        labels:
          severity: critical
        annotations:
          summary: "Chip {{ $labels.chip }} of {{ $labels.instance }} has wrong counts"
          description: "Another tool has written its registers. See: numachip doctor"

      # The daemon's interval can be an hour.
      - alert: NumachipNotRead
        expr: time() - numachip_last_read_timestamp_seconds > 3900
        labels:
          severity: critical
        annotations:
          summary: "Chip {{ $labels.chip }} of {{ $labels.instance }} has not been read for an hour"
          description: "See: journalctl -u numachip"

      # The daemon's dashboard also lists the shorter ones.
      - alert: NumachipFinding
        expr: numachip_finding == 1
        for: 15s
        labels:
          severity: info
        annotations:
          summary: "Chip {{ $labels.chip }} of {{ $labels.instance }} has a finding: {{ $labels.kind }}"
          description: "To find the program, run: numachip analyze -a --duration 10"

      - alert: NumachipMultiplexed
        expr: numachip_interval_spoiled{cause="multiplexed"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Chip {{ $labels.chip }} of {{ $labels.instance }} has only estimates"
          description: "More events are wanted than it has counters."
