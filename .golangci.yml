version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [strat]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        domain:
          files:
            - "${base-path}/budget/*.go"
            - "${base-path}/chat/*.go"
            - "${base-path}/compact/*.go"
            - "${base-path}/ingest/*.go"
            - "${base-path}/memory/*.go"
            - "${base-path}/retrieve/*.go"
            - "!$test"
          deny:
            - pkg: github.com/winnow/winnow/internal
              desc: domain packages stand alone
            - pkg: github.com/winnow/winnow/proto
              desc: domain packages know nothing of the API
            - pkg: google.golang.org/grpc
              desc: domain packages know nothing of the API
            - pkg: database/sql
              desc: domain packages know nothing of SQL
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/winnow/winnow]

run:
  relative-path-mode: gomod
  allow-parallel-runners: true
