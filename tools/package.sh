#!/bin/sh
# Usage: tools/package.sh VERSION [arm64|windows]
# Packs bin/vkscript into dist/: a tarball, and a .deb where dpkg-deb is installed. With arm64 it packs bin/arm64/vkscript
# into a tarball instead, and with windows bin/vkscript.exe into a zip.
set -eu
cd "$(dirname "$0")/.."
version=$1
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
export CGO_ENABLED=1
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

# lay_out FOLDER: all but the shader compiler. Of those that make install copies, a package has only libshaderc.
lay_out() {
	tools/install.sh install "$1"
	rm -rf "${1:?}/lib"
	notices >"$1/share/doc/vkscript/THIRD_PARTY_LICENSES"
}

# add_compiler FOLDER [ROOT]: links libshaderc from the static libraries of this system, or of the one in ROOT.
add_compiler() {
	tools/link-shaderc.sh "$1/lib/vkscript" || return
	for package in libshaderc-dev glslang-dev spirv-tools; do
		printf '\n==== %s ====\n\n' $package
		cat "${2:-}/usr/share/doc/$package/copyright"
	done >>"$1/share/doc/vkscript/THIRD_PARTY_LICENSES"
	# Debian's notices only refer to this licence, and it asks to be passed on in full.
	cat /usr/share/common-licenses/Apache-2.0 >>"$1/share/doc/vkscript/THIRD_PARTY_LICENSES"
}

pack_tarball() {
	tar -C "$stage" --owner=0 --group=0 -czf "dist/$1.tar.gz" "$1"
	echo "dist/$1.tar.gz"
}

case ${2:-} in
arm64)
	name=vkscript-$version-linux-arm64 root=$PWD/.tools/roots/arm64
	export GOARCH=arm64 CC=aarch64-linux-gnu-gcc ARCHIVES="$root/usr/lib/aarch64-linux-gnu"
	lay_out "$stage/$name"
	install -m 755 bin/arm64/vkscript "$stage/$name/bin/"
	add_compiler "$stage/$name" "$root"
	pack_tarball "$name"
	exit
	;;
windows)
	name=vkscript-$version-windows-amd64
	export GOOS=windows GOARCH=amd64
	lay_out "$stage/unix"
	mv "$stage/unix/share/doc/vkscript" "$stage/$name"
	cp bin/vkscript.exe "$stage/$name/"
	(cd "$stage" && zip -qr "$name.zip" "$name")
	mv "$stage/$name.zip" dist/
	echo "dist/$name.zip"
	exit
	;;
esac

name=vkscript-$version-$(go env GOOS)-$(go env GOARCH)
lay_out "$stage/$name"
add_compiler "$stage/$name" || echo "This system lacks Debian 12's static libshaderc, so the packages have no shader compiler." >&2
pack_tarball "$name"

if ! command -v dpkg-deb >/dev/null; then
	echo "dpkg-deb is not installed, so there is no .deb." >&2
	exit 0
fi
ZSH_FUNCTIONS=vendor-completions lay_out "$stage/deb/usr"
add_compiler "$stage/deb/usr" || true # the package depends on glslc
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
Recommends: openexr
Suggests: vulkan-validationlayers
Description: Vulkan compute from Lua scripts
 Runs GLSL, HLSL, Slang, WGSL and SPIR-V compute shaders from Lua, with
 arguments bound by name and with automatic barriers and memory management.
CONTROL
deb=dist/vkscript_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$stage/deb" "$deb" >/dev/null
echo "$deb"
