#!/bin/sh
# Usage: tools/test-install.sh VERSION   (after make package-native)
# Unpacks `make install`, the tarball and the .deb into a temporary folder, and uses each there as a user who
# is not root, on a script with a library call and a shader of its own.
set -eu
cd "$(dirname "$0")/.."
version=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
chmod 755 "$work"

cat >"$work/square.comp" <<'GLSL'
layout(local_size_x = 64) in;
buffer Values { float values[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < values.length()) values[i] *= values[i];
}
GLSL
cat >"$work/script.lua" <<'LUA'
local values = vk.map("x + 1", {x = vk.range("f32", 10)})
vk.kernel "square.comp"(#values, {values = values})
print(values:sum())
LUA

as_user() (
	cd "$work"
	set -- env -u XDG_CACHE_HOME -u VKSCRIPT_CACHE HOME="$home" "$@"
	if [ "$(id -u)" = 0 ]; then set -- setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; fi
	"$@"
)

fail() { echo "FAIL $*" >&2 && exit 1; }

check() {
	home=$(mktemp -d "$work/home.XXXXXX")
	chmod 777 "$home"
	as_user "$2/bin/vkscript" --version | grep -qF "$version" || fail "$1: --version does not give $version"
	sum=$(as_user "$2/bin/vkscript" run script.lua) || fail "$1: the script failed"
	[ "$sum" = 385 ] || fail "$1: the squares of 1 to 10 sum to $sum"
	if [ -e lib/vkscript/libshaderc_shared.so.1 ]; then
		as_user env -u VKSCRIPT_SHADERC "$2/bin/vkscript" info | grep -q '^compiler  *libshaderc' || fail "$1: the fast compiler is not used"
	fi
	as_user grep -q vkscript "$2/share/bash-completion/completions/vkscript" || fail "$1: no completions"
	as_user test -r "$2/share/doc/vkscript/LICENSE" || fail "$1: no licence"
	echo "ok   $1"
}

# make test-install has built the binary, and Go would not find its cache in this home.
# shellcheck disable=SC2088 # the tilde is for make
HOME=$work make --silent --old-file=build install PREFIX="~/a prefix"
check "make install" "$work/a prefix"
make --silent uninstall PREFIX="$work/a prefix"
[ -z "$(find "$work/a prefix" -type f)" ] || fail "make uninstall left files"

name=vkscript-$version-$(go env GOOS)-$(go env GOARCH)
tar -C "$work" -xzf "dist/$name.tar.gz"
check tarball "$work/$name"

if command -v dpkg-deb >/dev/null; then
	dpkg-deb --extract "dist/vkscript_${version}_$(dpkg --print-architecture).deb" "$work/deb"
	check .deb "$work/deb/usr"
fi
