description: Users open reports while jobs run
vars: {users: 40, for: 8h}
service: {capacity: F64}
flows:
  - workers: $users
    for: $for
    steps:
      - {name: open, together: true, steps: [{work: visual, times: 4, cu_seconds: {median: 3, p95: 20}}]}
      - wait: {min: 20s, max: 3m}
  - arrivals: {rate: 10/h, for: $for, random: true}
    steps: [{call: run-on-demand-item-job, takes: 12m, cu_seconds: 4000}]
expect: {delayed_at_most: 0}
