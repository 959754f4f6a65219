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
        # Imports run one way. Of the project, these take only chat, and memory and compact also retrieve.
        domain:
          files:
            - "${base-path}/budget/*.go"
            - "${base-path}/chat/*.go"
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
        # Compaction and budgeting are pure: no files, network or logs.
        pure:
          files:
            - "${base-path}/budget/*.go"
            - "${base-path}/compact/*.go"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: os
              desc: compact and budget do no I/O
            - pkg: net
              desc: compact and budget do no I/O
            - pkg: log
              desc: compact and budget do no I/O
        searching:
          files:
            - "${base-path}/compact/*.go"
            - "${base-path}/memory/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/retrieve$
          deny: *outside-the-domain
        # Front ends have what any client could have: the API, messages, token counts and
        # the client for a provider. The benchmarks are a client too.
        frontend:
          files:
            - "${base-path}/internal/frontend/**"
            - "${base-path}/benchmarks/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/benchmarks
            - github.com/winnow/winnow/budget$
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/client$
            - github.com/winnow/winnow/proto/
            - github.com/winnow/winnow/internal/frontend/
            - github.com/winnow/winnow/internal/model/openai$
            - github.com/winnow/winnow/internal/apijson$
            - github.com/winnow/winnow/internal/config$
            - github.com/winnow/winnow/internal/fault$
            - github.com/winnow/winnow/internal/loopback$
            - github.com/winnow/winnow/internal/redact$
            - github.com/winnow/winnow/internal/telemetry$
          deny:
            - pkg: github.com/winnow/winnow/
              desc: front ends reach the service only through its API
            - pkg: database/sql
              desc: only the record knows SQL
        # The service declares what it needs of the record, and reaches the indexes through
        # their engine. Only its wiring knows which back ends they are.
        service:
          files:
            - "${base-path}/internal/service/**"
            - "!${base-path}/internal/service/app/**"
            - "!${base-path}/internal/service/apptest/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/budget$
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/compact$
            - github.com/winnow/winnow/ingest$
            - github.com/winnow/winnow/memory$
            - github.com/winnow/winnow/retrieve$
            - github.com/winnow/winnow/proto/
            - github.com/winnow/winnow/internal/service/
            - github.com/winnow/winnow/internal/format$
            - github.com/winnow/winnow/internal/index/engine$
            - github.com/winnow/winnow/internal/apijson$
            - github.com/winnow/winnow/internal/apijson/contract$
            - github.com/winnow/winnow/internal/fault$
            - github.com/winnow/winnow/internal/loopback$
            - github.com/winnow/winnow/internal/redact$
            - github.com/winnow/winnow/internal/telemetry$
          deny:
            - pkg: github.com/winnow/winnow/
              desc: only the wiring sees the record, the back ends and the front ends
            - pkg: database/sql
              desc: only the record knows SQL
        # The record imports the packages whose storage interfaces it implements.
        record:
          files:
            - "${base-path}/internal/record/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/memory$
            - github.com/winnow/winnow/retrieve$
            - github.com/winnow/winnow/internal/service/access$
            - github.com/winnow/winnow/internal/service/assemble$
            - github.com/winnow/winnow/internal/service/corpus$
            - github.com/winnow/winnow/internal/service/filter$
            - github.com/winnow/winnow/internal/service/receipt$
            - github.com/winnow/winnow/internal/service/texts$
            - github.com/winnow/winnow/internal/service/usage$
            - github.com/winnow/winnow/internal/service/users$
            - github.com/winnow/winnow/internal/index/follow$
            - github.com/winnow/winnow/internal/index/vector$
            - github.com/winnow/winnow/internal/fault$
          deny:
            - pkg: github.com/winnow/winnow/
              desc: the record calls no other part
        # Indexes follow the record through interfaces, and use the models.
        index:
          files:
            - "${base-path}/internal/index/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/retrieve$
            - github.com/winnow/winnow/internal/index/
            - github.com/winnow/winnow/internal/model/
            - github.com/winnow/winnow/internal/fault$
            - github.com/winnow/winnow/internal/telemetry$
          deny:
            - pkg: github.com/winnow/winnow/
              desc: indexes know nothing of the service or the record
            - pkg: database/sql
              desc: only the record knows SQL
        # Models import no other part.
        model:
          files:
            - "${base-path}/internal/model/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/internal/model/
          deny:
            - pkg: github.com/winnow/winnow/
              desc: models stand alone
            - pkg: database/sql
              desc: only the record knows SQL
        # Neither do the file readers.
        format:
          files:
            - "${base-path}/internal/format/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/budget$
            - github.com/winnow/winnow/ingest$
            - github.com/winnow/winnow/internal/format/
          deny:
            - pkg: github.com/winnow/winnow/
              desc: file readers stand alone
            - pkg: database/sql
              desc: only the record knows SQL
        # The strict provider reads requests itself, so that it does not share our mistakes.
        strict:
          files:
            - "${base-path}/internal/model/strict/*.go"
          list-mode: lax
          deny:
            - pkg: github.com/winnow/winnow/
              desc: the strict provider stands alone
        # What every part may import must import no part. A new folder in internal is a
        # leaf until it has a rule of its own.
        leaves:
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/format/**"
            - "!${base-path}/internal/frontend/**"
            - "!${base-path}/internal/index/**"
            - "!${base-path}/internal/model/**"
            - "!${base-path}/internal/record/**"
            - "!${base-path}/internal/service/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/winnow/winnow/budget$
            - github.com/winnow/winnow/chat$
            - github.com/winnow/winnow/proto/
            - github.com/winnow/winnow/internal/apijson$
            - github.com/winnow/winnow/internal/config$
            - github.com/winnow/winnow/internal/fault$
            - github.com/winnow/winnow/internal/redact$
          deny:
            - pkg: github.com/winnow/winnow/
              desc: a leaf imports no part
            - pkg: database/sql
              desc: only the record knows SQL
  exclusions:
    presets: [std-error-handling]
    rules:
      # These hold slips on purpose, and the words of other languages.
      - path: (spell_test|indextest/spelling|stopwords)\.go$
        linters: [misspell]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/winnow/winnow]

run:
  relative-path-mode: gomod
  allow-parallel-runners: true
