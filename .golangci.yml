version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocognit, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam, usestdlibvars, usetesting, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules: [{path: '^cli/|_test\.go$', linters: [forbidigo]}]
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # A package imports only those before it: fabric, model, trace, plans, simulator, attack,
      # analysis, study, report, cli. simulator, attack and analysis do not import each other.
      rules:
        internal:
          files: ["**/internal/**/*.go", "**/internal/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        fabric:
          files: ["**/fabric/**/*.go", "**/fabric/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        model:
          files: ["**/model/**/*.go", "**/model/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        trace:
          files: ["**/trace/**/*.go", "**/trace/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        plans:
          files: ["**/plans/**/*.go", "**/plans/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        simulator:
          files: ["**/simulator/**/*.go", "**/simulator/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans, tensile/simulator]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        attack:
          files: ["**/attack/**/*.go", "**/attack/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans, tensile/attack]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        analysis:
          files: ["**/analysis/**/*.go", "**/analysis/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans, tensile/analysis]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        study:
          files: ["**/study/**/*.go", "**/study/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans, tensile/simulator, tensile/attack, tensile/analysis, tensile/study]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        report:
          files: ["**/report/**/*.go", "**/report/*.go", "!$test"]
          list-mode: lax
          allow: [tensile/internal, tensile/fabric, tensile/model, tensile/trace, tensile/plans, tensile/simulator, tensile/attack, tensile/analysis, tensile/study, tensile/report]
          deny: [{pkg: tensile/, desc: it would import against the flow of data}]
        engine:
          files: ["**/attack/engine/*.go", "**/attack/pacing/*.go", "!$test"]
          deny:
            - {pkg: net, desc: the engine has no HTTP}
            - {pkg: github.com/tsenart/vegeta, desc: the engine has no HTTP}
            - {pkg: tensile/attack$, desc: the engine has no HTTP}
        live:
          files: ["**/attack/live/*.go", "!$test"]
          deny: [{pkg: tensile/plans, desc: sign-in and guards need no plan}]
        server:
          files: ["**/simulator/server/*.go", "!$test"]
          deny: [{pkg: tensile/simulator$, desc: the server takes any handler}]
        process:
          files: ["!**/cli/*.go", "!$test"]
          deny: [{pkg: os/signal, desc: only cli changes the state of the process}]
    forbidigo:
      forbid: [{pattern: '^(debug\.Set|os\.Setenv|os\.Chdir)', msg: only cli changes the state of the process}]
formatters:
  enable: [gofmt]
