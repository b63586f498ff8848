version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, errorlint, nilnesserr, rowserrcheck, unconvert, wastedassign]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
