version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - funlen
    - gocognit
    - godot
    - lll
    - nakedret
    - nilnesserr
    - revive
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    funlen:
      lines: 70
      statements: 50
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 1
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    rules:
      # It is the first release's file, unedited, to show that programs written then still work.
      - path: ^example_test\.go$
        linters: [lll]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
