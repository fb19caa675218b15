version: "2"
run:
  build-tags: [cdk]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, modernize, nilerr, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Which of this module's packages each folder may import, as docs/architecture.md draws it.
    depguard:
      rules:
        alone:
          files: ["**/awscall/*.go", "**/diff/leaf/*.go", "**/stackview/*.go", "**/template/*.go", "**/integ/sim/*.go"]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        diff:
          files: ["**/diff/*.go"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/diff/leaf]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        eksclient:
          files: ["**/eksclient/*.go"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/awscall, github.com/cfn-eks/cfn-eks/diff]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        cfnclient:
          files: ["**/cfnclient/*.go"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/awscall, github.com/cfn-eks/cfn-eks/stackview]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        guard:
          files: ["**/guard/*.go"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/diff, github.com/cfn-eks/cfn-eks/stackview, github.com/cfn-eks/cfn-eks/template]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        handler:
          files: ["**/handler/**/*.go", "**/handler/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/awscall, github.com/cfn-eks/cfn-eks/cfnclient, github.com/cfn-eks/cfn-eks/diff, github.com/cfn-eks/cfn-eks/eksclient, github.com/cfn-eks/cfn-eks/handler, github.com/cfn-eks/cfn-eks/guard, github.com/cfn-eks/cfn-eks/stackview, github.com/cfn-eks/cfn-eks/template]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
        preview:
          files: ["**/preview/*.go"]
          list-mode: lax
          allow: [github.com/cfn-eks/cfn-eks/awscall, github.com/cfn-eks/cfn-eks/cfnclient, github.com/cfn-eks/cfn-eks/diff, github.com/cfn-eks/cfn-eks/eksclient, github.com/cfn-eks/cfn-eks/guard, github.com/cfn-eks/cfn-eks/stackview, github.com/cfn-eks/cfn-eks/template]
          deny: [{pkg: github.com/cfn-eks/cfn-eks}]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
