#!/bin/sh
# Usage: tools/compilers.sh [slang] [naga]
# Installs the compilers for Slang and WGSL into lib/vkscript, where vkscript looks, each once for its version.
set -eu
cd "$(dirname "$0")/.."
folder=$PWD/lib/vkscript

# Slang's makers publish its compiler in this wheel, and PyTorch is not needed for that.
SLANG=slangtorch==1.3.22
NAGA=naga-cli@30.0.1
# The minor version of the oldest Rust that builds it.
NAGA_RUST=87

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install_slang() {
	python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$work" "$SLANG"
	python3 -m zipfile -e "$work"/slangtorch*.whl "$work/wheel"
	rm -f "$folder"/libslang*
	install -m 755 "$work"/wheel/slangtorch/bin/* "$folder/"
	install -m 644 "$work"/wheel/*.dist-info/licenses/LICENSE "$folder/slang.LICENSE"
}

has_rust() { [ "$(cargo --version 2>/dev/null | sed -n 's/^cargo 1\.\([0-9]*\).*/\1/p')" -ge $NAGA_RUST ] 2>/dev/null; }

install_naga() {
	if [ "$(naga --version 2>/dev/null)" = "${NAGA#*@}" ]; then # someone has built it already
		install -m 755 "$(command -v naga)" "$folder/naga"
		return
	fi
	if ! has_rust && command -v micromamba >/dev/null; then
		micromamba create --yes --quiet --prefix "$work/rust" --override-channels --channel conda-forge rust
		PATH=$work/rust/bin:$PATH
	fi
	if ! has_rust; then
		echo "WGSL's compiler is built with Rust 1.$NAGA_RUST or later. Install that from https://rustup.rs, and run make compilers again." >&2
		exit 1
	fi
	# The usual level takes much longer to build, and at this one a shader takes a few milliseconds.
	CARGO_PROFILE_RELEASE_OPT_LEVEL=${NAGA_OPT_LEVEL:-1} cargo install --quiet --locked --root "$work" --target-dir "$work/target" "$NAGA"
	install -m 755 "$work/bin/naga" "$folder/naga"
}

# once NAME VERSION: runs install_NAME, unless that version is there.
once() {
	[ "$(cat "$folder/$1.version" 2>/dev/null)" != "$2" ] || return 0
	echo "Installing $2 into $folder." >&2
	mkdir -p "$folder"
	"install_$1"
	echo "$2" >"$folder/$1.version"
}

[ $# -gt 0 ] || set -- slang naga
for name; do
	case $name in
	slang) once slang "$SLANG" ;;
	naga) once naga "$NAGA" ;;
	*) echo "compilers.sh: unknown compiler '$name'" >&2 && exit 2 ;;
	esac
done
