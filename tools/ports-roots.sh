#!/bin/sh
# Usage: tools/ports-roots.sh drivers|arm64|arm64-driver
# Makes a small Debian system in .tools/roots, once. drivers is Debian 13 with Wine, with no shader compiler, and with a Mesa whose drivers can run
# without their hardware. The others are only unpacked: Debian 12's shader compiler for arm64, and Debian 13's lavapipe for it.
set -eu
cd "$(dirname "$0")/.."
root=$PWD/.tools/roots/$1
mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}
[ ! -e "$root.done" ] || exit 0
echo "Making $root." >&2
rm -rf "$root"
mkdir -p "$root"
case $1 in
drivers)
	# shellcheck disable=SC2016 # mmdebstrap gives the hook its $1
	mmdebstrap --quiet --variant=apt --include=wine,wine64,xvfb,xauth,libvulkan1 \
		--customize-hook='chroot "$1" apt-get -qqy -t trixie-backports --no-install-recommends install mesa-vulkan-drivers mesa-drm-shim' \
		trixie "$root" "deb $mirror trixie main" "deb $mirror trixie-backports main"
	;;
arm64)
	mmdebstrap --quiet --variant=extract --architectures=arm64 \
		--include=libshaderc-dev,glslang-dev,spirv-tools bookworm "$root" "deb $mirror bookworm main"
	;;
arm64-driver)
	# Debian 12's LLVM aborts there on one of the tests' 16-bit loads.
	mmdebstrap --quiet --variant=extract --architectures=arm64 --include=libvulkan1,mesa-vulkan-drivers trixie "$root" "deb $mirror trixie main"
	[ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
	;;
*) echo "ports-roots.sh: unknown root '$1'" >&2 && exit 2 ;;
esac
touch "$root.done"
