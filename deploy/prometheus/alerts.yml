# Alerts for presentd, scraped as the job `presentd`. docs/operations.md says what to do about each.
groups:
  - name: presentd
    rules:
      - alert: PresentdDown
        expr: up{job="presentd"} == 0 or absent(up{job="presentd"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "presentd does not answer its scrapes."}

      - alert: PresentdNotReady
        expr: presentd_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "presentd cannot write to its store."}

      - alert: PresentdCommitsFail
        expr: increase(presentd_commit_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "Commits to the {{ $labels.store }} store fail."}

      - alert: PresentdRestarts
        expr: changes(presentd_start_time_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations: {summary: "presentd keeps restarting."}

      - alert: PresentdCallsFail
        expr: >
          sum without (method, code)
            (rate(presentd_calls_total{code=~"UNAVAILABLE|INTERNAL|DATA_LOSS|UNKNOWN"}[5m]))
          / sum without (method, code) (rate(presentd_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of calls fail through no fault of their callers."}

      - alert: PresentdCommitsAreSlow
        expr: histogram_quantile(0.99, rate(presentd_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over 1% of commits to the {{ $labels.store }} store take 250 ms."}

      - alert: PresentdLimitRefusesCalls
        expr: rate(presentd_limit_refusals_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The limit {{ $labels.limit }} keeps refusing calls."}

      - alert: PresentdStreamsNearLimit
        expr: presentd_open_streams / presentd_open_streams_limit > 0.8
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over 80% of the allowed streams are open."}

      - alert: PresentdPluginDown
        expr: avg_over_time(presentd_plugin_up[5m]) < 0.5
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The plugin for {{ $labels.type }} keeps failing."}

      - alert: PresentdPluginReloadFailed
        expr: presentd_plugin_reload_failed == 1
        labels: {severity: warning}
        annotations: {summary: "The plugins did not reload, so a restart may fail."}

      - alert: PresentdResponsesAreRefused
        expr: >
          sum without (outcome) (increase(presentd_responses_total{outcome="refused"}[30m]))
          / (sum without (outcome) (increase(presentd_responses_total[30m])) >= 20) > 0.2
        for: 15m
        labels: {severity: info}
        annotations: {summary: "Over 20% of the model's responses are refused."}
