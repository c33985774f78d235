description: Three bots page through every workspace and create an item in each
vars: {workspaces: 400, workers: 6}
flows:
  - copies: 3
    identity: bot-${copy}
    client: fabric-cicd
    workers: $workers
    steps:
      - call: list-workspaces
        returns: $workspaces
        as: workspace
        each:
          - {call: list-items, returns: {min: 1, max: 250}, latency: {median: 300ms, p95: 1s}}
          - {call: create-item, takes: {median: 3s, p95: 20s}}
