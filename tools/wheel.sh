#!/bin/sh
# Usage: tools/wheel.sh VERSION   (after tools/package.sh and `tools/setup.sh python`)
# Makes the Python wheel in dist/, around the binary and the compiler of this machine's tarball.
set -eu
cd "$(dirname "$0")/.."
name=vkscript-$1-$(go env GOOS)-$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

tar -C "$stage" -xzf "dist/$name.tar.gz"
rm -f dist/*.whl
VKSCRIPT_RELEASE=$stage/$name .tools/python/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .
ls dist/*.whl
