#!/bin/sh
# Usage: tools/package.sh VERSION
# Packs bin/vkscript into dist/: a tarball, and a .deb where dpkg-deb is installed.
set -eu
cd "$(dirname "$0")/.."
version=$1
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
mkdir -p dist

# The licences of Go and of the modules in the binary ask to be passed on with it.
notices() {
	{
		echo "go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/vkscript | sort -u
	} | while read -r module folder; do
		find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
			-exec printf '\n==== %s ====\n\n' "$module" \; -exec cat {} \;
	done
}
notices >"$stage/notices"

lay_out() {
	tools/install.sh install "$1"
	cp "$stage/notices" "$1/share/doc/vkscript/THIRD_PARTY_LICENSES"
	# Of the compilers, a package has only the mended libshaderc.
	[ -d "$1/lib/vkscript" ] || return 0
	find "$1/lib/vkscript" -type f ! -name 'libshaderc*' -delete
	[ -n "$(ls "$1/lib/vkscript")" ] || return 0
	for package in libshaderc-dev glslang-dev spirv-tools; do
		printf '\n==== %s ====\n\n' $package
		cat "/usr/share/doc/$package/copyright"
	done >>"$1/share/doc/vkscript/THIRD_PARTY_LICENSES"
}

name=vkscript-$version-$(go env GOOS)-$(go env GOARCH)
lay_out "$stage/$name"
tar -C "$stage" --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
echo "dist/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
	echo "dpkg-deb is not installed, so there is no .deb." >&2
	exit 0
fi
ZSH_FUNCTIONS=vendor-completions lay_out "$stage/deb/usr"
cp LICENSE "$stage/deb/usr/share/doc/vkscript/copyright"
architecture=$(dpkg --print-architecture)
glibc=$(objdump -p bin/vkscript | sed -n 's/.*GLIBC_\([0-9][0-9.]*\)$/\1/p' | sort -V | tail -n 1)
mkdir "$stage/deb/DEBIAN"
cat >"$stage/deb/DEBIAN/control" <<CONTROL
Package: vkscript
Version: $version
Architecture: $architecture
Maintainer: The vkscript authors
Section: devel
Priority: optional
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f 1)
Depends: libc6 (>= $glibc), libvulkan1, mesa-vulkan-drivers | vulkan-icd, glslc
Suggests: vulkan-validationlayers
Description: Vulkan compute from Lua scripts
 Runs GLSL, HLSL, Slang, WGSL and SPIR-V compute shaders from Lua, with
 arguments bound by name and with automatic barriers and memory management.
CONTROL
deb=dist/vkscript_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$stage/deb" "$deb" >/dev/null
echo "$deb"
