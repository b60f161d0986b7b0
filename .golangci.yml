version: "2"
run:
  # The code that reports at exit is built only under refleak run and refleak test.
  build-tags: [refleak_handoff]
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, nolintlint, unconvert, usetesting]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Package hook calls these by go:linkname, which the linter cannot see.
      - {path: internal/rt/probe/, linters: [unused]}
