# For `promtool test rules`.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - name: A healthy daemon raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="presentd"}', values: 1x40}
      - {series: presentd_ready, values: 1x40}
      - {series: 'presentd_commit_failures_total{store="sessions"}', values: 3x40}
      - {series: presentd_start_time_seconds, values: 1x30 2x10}
      - {series: 'presentd_calls_total{method="m",code="OK"}', values: 0+100x40}
      - {series: 'presentd_calls_total{method="m",code="NOT_FOUND"}', values: 0+100x40}
      - {series: 'presentd_calls_total{method="m",code="UNAVAILABLE"}', values: 0+1x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="0.25"}', values: 0+999x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="1"}', values: 0+1000x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="+Inf"}', values: 0+1000x40}
      - {series: 'presentd_limit_refusals_total{limit="streams"}', values: 0x37 5x3}
      - {series: presentd_open_streams, values: 50x40}
      - {series: presentd_open_streams_limit, values: 100x40}
      - {series: 'presentd_plugin_up{type="t"}', values: 1x38 0 1}
      - {series: presentd_plugin_reload_failed, values: 0x40}
      - {series: 'presentd_responses_total{outcome="accepted"}', values: 0+9x40}
      - {series: 'presentd_responses_total{outcome="refused"}', values: 0+1x40}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 40m, exp_samples: []}

  - name: Each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="presentd"}', values: 0x40}
      - {series: presentd_ready, values: 0x40}
      - {series: 'presentd_commit_failures_total{store="sessions"}', values: 0+1x40}
      - {series: presentd_start_time_seconds, values: 0+1x40}
      - {series: 'presentd_calls_total{method="m",code="OK"}', values: 0+100x40}
      - {series: 'presentd_calls_total{method="m",code="UNAVAILABLE"}', values: 0+10x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="0.25"}', values: 0+900x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="1"}', values: 0+1000x40}
      - {series: 'presentd_commit_duration_seconds_bucket{le="+Inf"}', values: 0+1000x40}
      - {series: 'presentd_limit_refusals_total{limit="streams"}', values: 0+1x40}
      - {series: presentd_open_streams, values: 90x40}
      - {series: presentd_open_streams_limit, values: 100x40}
      - {series: 'presentd_plugin_up{type="t"}', values: 0x40}
      - {series: presentd_plugin_reload_failed, values: 1x40}
      - {series: 'presentd_responses_total{outcome="accepted"}', values: 0+7x40}
      - {series: 'presentd_responses_total{outcome="refused"}', values: 0+3x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 11}]}
