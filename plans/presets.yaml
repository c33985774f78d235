# How real clients retry and poll, read from their source code. docs/clients.md names the versions.

- name: default
  about: Microsoft's advice; Retry-After plus a second for a quota, backoff with jitter for a capacity
  client:
    preset: blank
    attempts: 10
    backoff: {first: 2s, factor: 2, max: 2m, jitter: 25%}
    retry_after: obey
    margin: 1s
    reads_message: true
    max_wait: 2h
    timeout: 2m
    renew_token: true
    retry:
      - {on: [capacity, spark], retry_after: later}
      - {on: [429, 503]}
      # A write that may have been carried out is not sent twice.
      - {on: [408, 500, 502, 504, dropped], methods: [GET, HEAD, PUT, DELETE], attempts: 4}
    poll: {first: 5s, retry_after: obey}
    job_poll: {first: 10s, retry_after: obey}

- name: no-retry
  about: Sends each request once
  client: {preset: default, attempts: 1}

- name: go-sdk
  about: The Fabric SDK for Go, on azcore's retry policy
  knobs:
    attempts: "ClientOptions.Retry.MaxRetries = {n-1}"
    patience: raise ClientOptions.Retry.MaxRetries, and set MaxRetryDelay to -1
  client:
    preset: blank
    attempts: 4
    # 0.8 × (2ⁿ − 1) seconds, times a random 0.8 to 1.3.
    backoff: {first: [0.84s, 2.52s, 5.88s, 12.6s, 26.04s, 52.92s], factor: 2, max: 60s, jitter: 23.8%}
    retry_after: obey
    max_wait: 60s
    renew_token: true
    retry: {on: [408, 429, 500, 502, 503, 504, dropped]}
    poll: {first: 30s, retry_after: obey}

- name: terraform
  about: The Terraform provider for Fabric; 10 resources at once unless told otherwise
  knobs:
    workers: "-parallelism={n}"
    patience: raise the provider's timeout (FABRIC_TIMEOUT) or the resource's timeouts
  client: {preset: go-sdk, attempts: unlimited, backoff: {max: none}, max_wait: none, cut_off_after: 10m}

- name: fab
  about: The Fabric CLI
  knobs:
    poll: "fab job run --polling_interval {s}"
  client:
    preset: blank
    attempts: 4
    backoff: 10s
    retry_after: obey
    sleeps_last: true
    stalls: all
    timeout: 240s
    retry:
      - {on: 429, methods: [GET, PUT, DELETE], with_retry_after: true, attempts: 16}
      - {on: 429}
      - &gateway {on: [502, 503, 504], methods: [GET, PUT, DELETE], backoff: [0s, 2s, 4s]}
    poll: {first: 10s, retry_after: obey}

- name: fab-api
  about: The Fabric CLI's api command, which retries less
  client:
    preset: fab
    sleeps_last: false
    retry:
      - {on: 429, methods: [GET, PUT, DELETE], with_retry_after: true}
      - *gateway

- name: fabric-cicd
  about: The fabric-cicd deployment library; 8 workers unless told otherwise
  knobs:
    workers: "FABRIC_CICD_PARALLEL_MAX_WORKERS={n}"
    patience: raise FABRIC_CICD_RETRY_API_MAX_DURATION_SECONDS (the other FABRIC_CICD_RETRY variables do not apply to a 429)
  client:
    preset: blank
    attempts: unlimited
    backoff: {first: 20s, factor: 2, max: 60s}
    retry_after: sooner
    give_up_after: 300s
    renew_token: true
    one_counter: true
    retry:
      - {on: 429, with_retry_after: true, backoff: {first: 20s, factor: 2}}
      - {on: [429, 500, dropped]}
    poll: {first: [1s, 1s], factor: 2, max: 20s, retry_after: sooner}

- name: sempy
  about: Semantic link's REST client, with lro_wait
  knobs:
    attempts: "FabricRestClient(retry_config={'total': {n-1}})"
    patience: pass a larger retry_config or lro_max_attempts to FabricRestClient
  client:
    preset: blank
    attempts: 11
    backoff: {first: [0s, 2s], factor: 2, max: 120s}
    retry_after: obey
    stalls: all
    retry: {on: [429, 502, 503, 504]}
    poll: {first: 2s, retry_after: obey, most: 10}
    job_poll: {first: 2s, retry_after: obey}
    scan_poll: 2s

- name: semantic-link-labs
  about: Semantic Link Labs; sempy's retries, with quick polls that ignore Retry-After
  client: {preset: sempy, poll: [0s, 1s], job_poll: 3s}

- name: fuam
  about: The scanner notebook of Fabric Unified Admin Monitoring; three tries around sempy's eleven
  knobs:
    workers: "max_parallel_requests = {n}"
    batch: "workspaces_per_request = {n}"
  client:
    preset: sempy
    attempts: 3
    retry:
      - {on: [429, 502, 503, 504], attempts: 33}
      - {on: [400, 401, 403, 409, 5xx]}
    poll: 5s

- name: copy-activity
  about: A pipeline's Copy activity on a REST source; the first refusal fails it
  knobs:
    hosted: true
    pace: "requestInterval of {s} seconds"
    patience: set the activity's retry and retryIntervalInSeconds, which rerun all of its pages
  client: {preset: blank, attempts: 1, poll: {first: 5s, retry_after: obey}}

- name: powershell
  about: Invoke-RestMethod 7.4 or later; set attempts to stand for -MaximumRetryCount plus one
  knobs:
    pace: "Start-Sleep -Seconds {s}"
    attempts: "-MaximumRetryCount {n-1}"
    patience: pass -MaximumRetryCount
  client:
    preset: blank
    attempts: 1
    backoff: 5s
    retry_after: ignore
    stalls: all
    retry:
      - {on: 429, retry_after: obey}
      - {on: [304, 4xx, 5xx]}
    poll: {first: 5s, retry_after: obey}

- name: dbt-fabricspark
  about: The dbt adapter for Fabric Spark, polling statements
  knobs:
    workers: "threads: {n}"
    poll: "poll_statement_wait: {s/3}"
    patience: raise statement_timeout
  client:
    preset: blank
    attempts: 31
    backoff: {first: 1s, factor: 2}
    retry_after: later
    reads_message: true
    give_up_after: 12h
    renew_token: true
    retry: {on: [429, 5xx, dropped]}
    poll: {first: 0.3s, factor: 1.5, max: 1.5s}

- name: pbimonitor
  about: The pbimonitor scan script; sleeps 3,700 seconds whatever Retry-After says
  knobs:
    patience: raise functionTimeout
  client: {preset: blank, attempts: 2, backoff: 3700s, retry_after: ignore, stalls: all, renew_token: true, retry: 429, poll: 5s}
