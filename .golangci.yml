version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    gosec:
      # Opening the files that the user names is the tool's job.
      excludes: [G304, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import direction: observe, then judge, then render.
    depguard:
      rules:
        judge-and-render-stay-offline:
          files:
            - "**/report/**"
            - "**/internal/{observed,journal,judge,rules,decision,decisionfile,worksheet,sheet,render,page,bundle,redact,template}/**"
            - "!$test"
          deny:
            - {pkg: github.com/aws, desc: judging and rendering never talk to AWS}
            - {pkg: net/http, desc: judging and rendering need no network}
            - {pkg: github.com/driftaudit/driftaudit/internal/audit, desc: they read the journal instead}
        render-does-not-judge:
          files: ["**/report/**", "**/internal/{sheet,render,page}/**", "!$test"]
          deny:
            - {pkg: github.com/driftaudit/driftaudit/internal/judge, desc: writers only show the document}
            - {pkg: github.com/driftaudit/driftaudit/internal/rules, desc: writers only show the document}
            - {pkg: github.com/driftaudit/driftaudit/internal/observed, desc: writers only show the document}
        observe-does-not-judge:
          files: ["**/org/**", "**/stackset/**", "**/internal/{audit,member,trail,tower,throttle}/**", "!$test"]
          deny:
            - {pkg: github.com/driftaudit/driftaudit/internal/judge, desc: observing records facts}
            - {pkg: github.com/driftaudit/driftaudit/internal/rules, desc: observing records facts}
            - {pkg: github.com/driftaudit/driftaudit/report, desc: observing records facts}
        product-does-not-know-the-simulator:
          files: ["$all", "!$test", "!**/internal/{awssim,demo,clitest}/**", "!**/bench/**"]
          deny:
            - {pkg: github.com/driftaudit/driftaudit/internal/awssim, desc: only the demo and tests may use it}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [gosec]}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/driftaudit/driftaudit]
