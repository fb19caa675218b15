# One setting for every Go command, so that they share a build cache: EC2's SDK is slow to compile.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
STACK ?= cfn-eks
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
CFN_LINT ?= build/cfn-lint/bin/python -c "from cfnlint.runner import main; main()"
CDK := template/cdk
# The names in $(CDK)/test/versions.json.
CDK_VERSIONS := oldest middle newest
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20
TARBALL = build/cfn-eks-$(shell node -p 'require("./$(CDK)/package.json").version').tgz
CLI = go build -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: cli demo test test-race sweep fuzz lint lint-workflow package deploy dist npm-package bindings test-adoption test-cdk test-install bench

cli:
	$(CLI) -o build/ ./cmd/cfn-eks

demo: cli
	build/cfn-eks plan examples/before.yaml examples/after.yaml
	build/cfn-eks rehearse examples/before.yaml examples/after.yaml

test:
	go test ./...

# The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -race -timeout 60m ./...

# Every fault at every call, and each switch of the simulator alone on a sample.
sweep:
	mkdir -p build
	go test ./integ -timeout 0 -v -run TestSweep -sweep.stride 1 > build/sweep.log; \
	  status=$$?; grep -v -e '^=== ' -e '--- PASS' build/sweep.log; exit $$status

FUZZTIME ?= 30s
fuzz:
	go test ./diff -run '^$$' -fuzz FuzzProperties -fuzztime $(FUZZTIME)
	go test ./handler/cfn -run '^$$' -fuzz FuzzEvent -fuzztime $(FUZZTIME)
	go test ./preview -run '^$$' -fuzz FuzzTemplate -fuzztime $(FUZZTIME)

lint: $(CDK)/node_modules/.package-lock.json
	go run $(GOLANGCI_LINT) run
	cd $(CDK) && npm run lint

build/actionlint/bin/actionlint:
	micromamba create -y -q -p $(CURDIR)/build/actionlint -c conda-forge actionlint shellcheck

# Checks the GitHub Actions workflow in docs/cli.md. Needs micromamba.
lint-workflow: build/actionlint/bin/actionlint
	sed -n '/^name: Cluster plan/,/^```/{/^```/!p;}' docs/cli.md | $< -shellcheck build/actionlint/bin/shellcheck -

# The fixed date makes equal code an equal zip, which CloudFormation leaves alone.
package:
	GOOS=linux GOARCH=arm64 go build -buildvcs=false -tags lambda.norpc -ldflags '-s -w' -o build/lambda/bootstrap ./cmd/bootstrap
	cd build/lambda && touch -t 202001010000 bootstrap && rm -f ../bootstrap.zip && zip -qX ../bootstrap.zip bootstrap

deploy: package
	@test -n "$(BUCKET)" || { echo "usage: make deploy BUCKET=<S3 bucket in the region> [STACK=cfn-eks] [PARAMETERS='Key=Value ...']"; exit 1; }
	key=cfn-eks/bootstrap-$$(cksum < build/bootstrap.zip | tr ' ' -).zip && \
	aws s3 cp build/bootstrap.zip s3://$(BUCKET)/$$key && \
	aws cloudformation deploy --stack-name $(STACK) --template-file template/provider.yaml --capabilities CAPABILITY_IAM \
	  --no-fail-on-empty-changeset --parameter-overrides CodeBucket=$(BUCKET) CodeKey=$$key $(PARAMETERS)

dist: bindings
	find dist -maxdepth 1 -type f -delete && cp build/bootstrap.zip template/provider.yaml $(TARBALL) dist/
	for platform in $(PLATFORMS); do \
	  name=cfn-eks-$(VERSION)-$${platform%/*}-$${platform#*/} && \
	  GOOS=$${platform%/*} GOARCH=$${platform#*/} $(CLI) -o dist/$$name/ ./cmd/cfn-eks && \
	  cp -R LICENSE README.md examples dist/$$name/ && tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit 1; \
	done

$(CDK)/node_modules/.package-lock.json: $(CDK)/package-lock.json
	cd $(CDK) && npm ci --no-audit --no-fund

npm-package: package $(CDK)/node_modules/.package-lock.json
	mkdir -p $(CDK)/asset && cp build/bootstrap.zip LICENSE $(CDK)/asset/
	cd $(CDK) && npm run build && npm pack --silent --pack-destination ../../build

# Source packages, in dist/cdk. The Go module's indirect requirements would move an app's versions, and the CDK has its own.
bindings: npm-package
	rm -rf dist/cdk && cd $(CDK) && npm run bindings
	cd dist/cdk/go/cfneks && grep -v '// indirect' go.mod > go.new && mv go.new go.mod

build/cfn-lint/bin/python:
	micromamba create -y -q -p $(CURDIR)/build/cfn-lint -c conda-forge cfn-lint

# Installs the tarball beside one version of the CDK, and synthesizes the apps that the Go tests deploy.
cdk-apps-%: npm-package
	node $(CDK)/test/install.js $*
	CDK=$* node $(CDK)/test/synth.js build/cdk/$*

# The CDK's own functions have runtimes that Lambda has retired (E2531, E2533) in its older versions.
test-construct-%: cdk-apps-% $(filter build/cfn-lint/bin/python,$(CFN_LINT))
	CDK=$* node --test $(CDK)/test/*.test.js
	$(CFN_LINT) --ignore-checks W E2531 E2533 --template build/cdk/$*/swapped*/*.template.json

test-adoption: bindings cli
	node --test $(CDK)/test/outside/*.test.js

# Needs Node.js 20, zip, and micromamba unless CFN_LINT names an installed cfn-lint.
test-cdk: $(CDK_VERSIONS:%=test-construct-%) test-adoption
	$(CFN_LINT) --template template/provider.yaml examples/*.yaml
	go test -tags cdk -count 1 -timeout 30m -run 'TestCDK' ./integ

test-install:
	.ci/test-install

bench: cdk-apps-newest
	go test -tags cdk -run '^$$' -bench . -benchtime 1x -timeout 30m ./integ
	go test -run '^$$' -bench . -benchtime 5x ./cmd/cfn-eks

.PHONY: build/trial test-aws clean-aws test-trial
build/trial:
	go build -o $@ ./integ/trial/cmd

# These two act on a real account: see docs/real-account.md.
test-aws: build/trial package
	build/trial -account '$(ACCOUNT)' -bucket '$(BUCKET)' -run '$(RUN)'

clean-aws: build/trial
	build/trial -account '$(ACCOUNT)' -bucket '$(BUCKET)' -clean -name '$(TRIAL)'

AWS_CLI ?= $(CURDIR)/build/awscli/bin/aws
$(CURDIR)/build/awscli/bin/aws:
	micromamba create -y -q -p $(CURDIR)/build/awscli -c conda-forge awscli

# The trial and the AWS CLI against the simulator. The CLI mostly sleeps, so more tests than cores run at once.
test-trial: cli package build/trial $(AWS_CLI)
	AWS_CLI=$(AWS_CLI) go test -count 1 -timeout 10m -parallel 4 ./integ/trial -trial.full
