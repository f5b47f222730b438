version: "2"
linters:
  default: standard
  enable: [misspell, unconvert]
  settings:
    staticcheck:
      # Messages keep the wording of the tools that vsh stands in for.
      checks: [all, -ST1005, -QF1001, -QF1008]
