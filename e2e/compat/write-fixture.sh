#!/bin/sh
# Writes testdata/VERSION/bundle and filled.xlsx from the config.yaml and
# decisions.yaml beside them. Once VERSION is released, never write it again.
set -eu
cd "$(dirname "$0")"
version=${1:?usage: write-fixture.sh VERSION, such as v1.0.0}
go test -count=1 -run '^TestWriteFixture$' -ldflags "-X $(go list -m)/internal/version.stamp=$version" . -write-fixture
