# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Chip 0 is always healthy.
rule_files:
  - ../../monitoring/alerts.yml
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: up{job="numachip",instance="box"}
        values: 1 1 0 1 0x10
      - series: up{job="other",instance="box"}
        values: 0x20
      - series: numachip_interval_spoiled{instance="box",chip="0",cause="lost"}
        values: 0x90
      - series: numachip_interval_spoiled{instance="box",chip="1",cause="lost"}
        values: 0 1 0 1x10
      - series: numachip_interval_spoiled{instance="box",chip="2",cause="multiplexed"}
        values: 1x90
      - series: numachip_interference_total{instance="box",chip="0"}
        values: 0x90
      - series: numachip_interference_total{instance="box",chip="1"}
        values: 0x20 1x60
      - series: numachip_interference_total{instance="box",chip="2"}
        values: 1x90
      - series: numachip_last_read_timestamp_seconds{instance="box",chip="0"}
        values: 0+60x90
      - series: numachip_last_read_timestamp_seconds{instance="box",chip="1"}
        values: 120x90
      - series: numachip_finding{instance="box",chip="0",kind="sharing"}
        values: 0x90
      - series: numachip_finding{instance="box",chip="1",kind="sharing"}
        values: 0 1 0 1 1 0x10
    alert_rule_test:
      - {alertname: NumachipFinding, eval_time: 3m}
      - alertname: NumachipFinding
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: info, instance: box, chip: "1", kind: sharing}
            exp_annotations:
              summary: "Chip 1 of box has a finding: sharing"
              description: "To find the program, run: numachip analyze -a --duration 10"
      - {alertname: NumachipFinding, eval_time: 5m}

      - {alertname: NumachipDaemonDown, eval_time: 5m}
      - alertname: NumachipDaemonDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: numachip, instance: box}
            exp_annotations:
              summary: numachip serve on box does not answer
              description: "See: systemctl status numachip"

      - {alertname: NumachipChipLost, eval_time: 3m}
      - alertname: NumachipChipLost
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, instance: box, chip: "1", cause: lost}
            exp_annotations:
              summary: Chip 1 of box is not counted
              description: "None of its CPUs is online. See: numachip doctor"

      - alertname: NumachipInterference
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: box, chip: "2"}
            exp_annotations:
              summary: Chip 2 of box has wrong counts
              description: "Another tool has written its registers. See: numachip doctor"
      - {alertname: NumachipInterference, eval_time: 20m}
      - alertname: NumachipInterference
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, instance: box, chip: "1"}
            exp_annotations:
              summary: Chip 1 of box has wrong counts
              description: "Another tool has written its registers. See: numachip doctor"
      - {alertname: NumachipInterference, eval_time: 35m}

      - {alertname: NumachipNotRead, eval_time: 66m}
      - alertname: NumachipNotRead
        eval_time: 68m
        exp_alerts:
          - exp_labels: {severity: critical, instance: box, chip: "1"}
            exp_annotations:
              summary: Chip 1 of box has not been read for an hour
              description: "See: journalctl -u numachip"

      - {alertname: NumachipMultiplexed, eval_time: 59m}
      - alertname: NumachipMultiplexed
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info, instance: box, chip: "2", cause: multiplexed}
            exp_annotations:
              summary: Chip 2 of box has only estimates
              description: More events are wanted than it has counters.
