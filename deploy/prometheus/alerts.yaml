groups:
  - name: airlock
    rules:
      - alert: AirlockLogCheckFailed
        expr: max(airlock_alarms{kind="log-check-failed"}) > 0
        labels: {severity: critical}
        annotations: {summary: "A log failed its check, or was rolled back. Run `airlock log check`."}
      - alert: AirlockWitnessRefused
        expr: max(airlock_alarms{kind="witness-refused"}) > 0
        labels: {severity: critical}
        annotations: {summary: "A witness does not accept that a log extends the one that it saw."}
      - alert: AirlockWitnessBehind
        expr: min_over_time(max(airlock_witness_lag_entries)[1h:]) > 10000
        labels: {severity: warning}
        annotations: {summary: "A witness has been over 10,000 entries behind for an hour."}
      - alert: AirlockScanBacklog
        expr: max(airlock_scan_backlog_runs) > 1000
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Runs are waiting to be scanned. Add workers for the queue `bulk`."}
      - alert: AirlockSensitivityFell
        expr: max(airlock_alarms{kind="sensitivity-fell"}) > 0
        labels: {severity: warning}
        annotations: {summary: "A standing campaign's canaries are being missed."}
      - alert: AirlockWorkerSilent
        expr: min(airlock_worker_silence_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No worker answers the scheduler."}
      - alert: AirlockMetricsMissing
        expr: absent(airlock_log_entries)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No node gives metrics, so none of the other alerts can fire."}
