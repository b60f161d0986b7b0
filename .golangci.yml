version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, nolintlint, unconvert, usetesting]
  exclusions:
    presets: [std-error-handling]
