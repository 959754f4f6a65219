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
        # Imports run one way. Of the project, these take only chat, and memory also retrieve.
        domain:
          files:
            - "${base-path}/budget/*.go"
            - "${base-path}/chat/*.go"
            - "${base-path}/compact/*.go"
            - "${base-path}/ingest/*.go"
            - "${base-path}/retrieve/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/chat$
          deny: &outside-the-domain
            - pkg: github.com/winnow/winnow/
              desc: domain packages stand alone
            - pkg: google.golang.org/grpc
              desc: domain packages know nothing of the API
            - pkg: database/sql
              desc: domain packages know nothing of SQL
        memory:
          files:
            - "${base-path}/memory/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/retrieve$
          deny: *outside-the-domain
        # Of the project, these may import the API's client and what any client could
        # have: messages, token counts, and the code that sends files.
        clients:
          files:
            - "${base-path}/internal/agent/**"
            - "${base-path}/internal/mcp/**"
            - "${base-path}/internal/proxy/**"
            - "${base-path}/internal/ui/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/budget$
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/client$
            - github.com/winnow/winnow/internal/agent/
            - github.com/winnow/winnow/internal/apijson$
            - github.com/winnow/winnow/internal/upload$
            - github.com/winnow/winnow/internal/walk$
            - github.com/winnow/winnow/proto/
          deny:
            - pkg: github.com/winnow/winnow/
              desc: clients reach the service only through its API
            - pkg: database/sql
              desc: clients reach the record only through the API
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
