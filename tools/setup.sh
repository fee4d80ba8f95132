#!/bin/sh
# Usage: tools/setup.sh JOB...   where a JOB is build, run, compilers, test, firefox, python, lint, bench, windows, arm64, roots or ports.
# Installs what those jobs need and this machine lacks. Where there is no apt, it names the packages and stops.
set -eu
cd "$(dirname "$0")/.."

GOLANGCI_LINT=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

has() { command -v "$1" >/dev/null 2>&1; }

has_c_compiler() { echo '#include <stdlib.h>' | "${CC:-cc}" -E - >/dev/null 2>&1; }

has_certificates() { ! has apt-get || [ -s /etc/ssl/certs/ca-certificates.crt ]; }

# has_file PATTERN FOLDERS: whether one of the colon-separated folders holds a match.
has_file() (
	IFS=:
	for folder in $2; do
		for file in "$folder"/$1; do
			[ -n "$folder" ] && [ -e "$file" ] && return 0
		done
	done
	return 1
)

has_loader() {
	has_file 'libvulkan.*1*' "${LD_LIBRARY_PATH:-}:${VULKAN_SDK:-/usr}/lib:/usr/local/lib:/opt/homebrew/lib" ||
		/sbin/ldconfig -p 2>/dev/null | grep -q 'libvulkan\.so\.1'
}

has_manifest() {
	has_file "vulkan/$1" "/etc:/usr/share:/usr/local/share:/usr/local/etc:/opt/homebrew/share:/opt/homebrew/etc:${XDG_DATA_DIRS:-}"
}

has_driver() { [ -n "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] || has_manifest 'icd.d/*.json'; }

has_shader_compiler() { [ -n "${VKSCRIPT_SHADERC:-}" ] || has glslc; }

has_pip() { python3 -m pip --version >/dev/null 2>&1; }

has_firefox() { has firefox-esr || has firefox; }

has_venv() { "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null; }

has_numpy() { python3 -c 'import numpy' 2>/dev/null || /usr/bin/python3 -c 'import numpy' 2>/dev/null; }

missing=
packages=
# need WHAT DEBIAN FEDORA ARCH HOMEBREW PROBE...: notes this system's package if the probe fails.
need() {
	if has apt-get; then package=$2; elif has dnf; then package=$3; elif has pacman; then package=$4; else package=$5; fi
	what=$1
	shift 5
	if ! "$@" && ! echo "$packages " | grep -qF " $package "; then
		missing="$missing  $what ($package)\n"
		packages="$packages $package"
	fi
}

need_loader() { need "the Vulkan loader" libvulkan1 vulkan-loader vulkan-icd-loader vulkan-loader has_loader; }

note_needs() {
	case $1 in
	build)
		need "a C compiler" "gcc libc6-dev" gcc gcc gcc has_c_compiler
		need "certificates, to fetch Go modules" ca-certificates - - - has_certificates
		;;
	run)
		need_loader
		need "a Vulkan driver" mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast molten-vk has_driver
		need "a shader compiler" glslc glslc shaderc shaderc has_shader_compiler
		;;
	test)
		need_loader
		need "lavapipe, the software driver" mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast mesa \
			has_manifest 'icd.d/lvp_icd*.json'
		need "a shader compiler" glslc glslc shaderc shaderc has glslc
		need "the validation layer" vulkan-validationlayers vulkan-validation-layers vulkan-validation-layers \
			vulkan-validationlayers has_manifest 'explicit_layer.d/VkLayer_khronos_validation.json'
		need "the SPIR-V tools" spirv-tools spirv-tools spirv-tools spirv-tools has spirv-val
		need "the reference Lua" lua5.1 compat-lua lua51 lua@5.1 has lua5.1
		need "mpirun, for the cluster example" openmpi-bin openmpi openmpi open-mpi has mpirun
		[ "$(uname)" != Linux ] || need "RenderDoc, for the capture test" renderdoccmd renderdoc renderdoc - has renderdoccmd
		need "NumPy, to check file formats against" python3-numpy python3-numpy python-numpy numpy has_numpy
		need "ffmpeg, for the tests of videos" ffmpeg ffmpeg-free ffmpeg ffmpeg has ffmpeg
		need "a browser, for the preview's tests" chromium chromium chromium chromium has chromium
		need "that browser's driver" chromium-driver chromedriver chromium chromedriver has chromedriver
		;;
	compilers)
		need "pip, to fetch Slang" python3-pip python3-pip python-pip python has_pip
		need "a C compiler" "gcc libc6-dev" gcc gcc gcc has_c_compiler
		;;
	python) need "Python with venv, for the wheel" python3-venv python3 python python has_venv ;;
	firefox) need "Firefox" firefox-esr firefox firefox firefox has_firefox ;;
	lint)
		need "the Lua linter" lua-check luacheck luacheck luacheck has luacheck
		need "the shell linter" shellcheck ShellCheck shellcheck shellcheck has shellcheck
		;;
	bench) need "Python" python3 python3 python python has "${PYTHON:-python3}" ;;
	windows)
		need "a C compiler for Windows" gcc-mingw-w64-x86-64-win32 mingw64-gcc mingw-w64-gcc mingw-w64 \
			has x86_64-w64-mingw32-gcc
		;;
	arm64)
		need "a C compiler for arm64" "gcc-aarch64-linux-gnu libc6-dev-arm64-cross" gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc - \
			has aarch64-linux-gnu-gcc
		need "its C++ library" libstdc++6-arm64-cross - - - has_file 'libstdc++.so.6' /usr/aarch64-linux-gnu/lib
		;;
	roots)
		need "mmdebstrap, to fetch Debian's libraries" "mmdebstrap debian-archive-keyring" mmdebstrap mmdebstrap - has mmdebstrap
		need "zip" zip zip zip zip has zip
		;;
	ports)
		need "bubblewrap, to enter another Debian" bubblewrap bubblewrap bubblewrap - has bwrap
		need "an emulator of arm64" qemu-user qemu-user qemu-user - has qemu-aarch64
		need "a shader compiler" glslc glslc shaderc shaderc has glslc
		;;
	*) echo "setup.sh: unknown job '$1'" >&2 && exit 2 ;;
	esac
}

install_packages() {
	printf 'This machine lacks:\n%b' "$missing" >&2
	as_root=
	[ "$(id -u)" = 0 ] || as_root=sudo
	if ! has apt-get || ! has "${as_root:-true}"; then
		echo "Install these packages, then run make again:$packages" >&2
		exit 1
	fi
	echo "Installing them with ${as_root:+sudo }apt-get." >&2
	# An unrelated source that cannot be reached should not stop the install.
	$as_root apt-get -q -o DPkg::Lock::Timeout=120 update || true
	# shellcheck disable=SC2086 # a list of names
	$as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qy -o DPkg::Lock::Timeout=120 install --no-install-recommends $packages
}

# from_conda_forge FOLDER PACKAGE...: installs into .tools/FOLDER, once for each list of packages.
from_conda_forge() {
	mkdir -p ".tools/$1"
	prefix=$(cd -P ".tools/$1" && pwd) # the same for checkouts that share the folder through a link
	shift
	[ "$(cat "$prefix/installed" 2>/dev/null)" != "$prefix $*" ] || return 0
	echo "Installing conda-forge's $* into $prefix." >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
	echo "$prefix $*" >"$prefix/installed"
}

# mend_shaderc JOB: where the system's libshaderc does not load, links one that does. Only the job run installs
# packages for it. A failure costs only speed, since glslc does the same work.
mend_shaderc() {
	status=0
	tools/link-shaderc.sh || status=$?
	[ "$status $1" = "3 run" ] && [ -z "${VKSCRIPT_SHADERC:-}" ] && has apt-get || return 0
	missing="  the static libraries for a libshaderc that loads, which makes reloads fast\n"
	packages=" libshaderc-dev glslang-dev spirv-tools"
	(install_packages && tools/link-shaderc.sh) || echo "Going on with glslc, which takes 60 ms more for each reload." >&2
}

# Only some .exr files need this program, so a failure stops nothing.
offer_openexr() {
	! has exrmaketiled && has apt-get || return 0
	missing="  OpenEXR's programs, for .exr files of other compressions than ZIP\n"
	packages=" openexr"
	(install_packages) || echo "Going on without them." >&2
}

install_tools() {
	if [ "$1" = build ] || [ "$1" = run ]; then
		mend_shaderc "$1"
		[ "$1" = build ] || offer_openexr
	elif [ "$1" = python ]; then
		[ -x .tools/python/bin/pip ] || "${PYTHON:-python3}" -m venv .tools/python
	elif [ "$1" = test ] && has micromamba; then
		from_conda_forge vulkan shaderc mesa-lavapipe
	elif [ "$1" = lint ] && has micromamba; then
		from_conda_forge lint 'golangci-lint>=2.12,<3' lua-language-server
	elif [ "$1" = lint ] && [ ! -x .tools/lint/bin/golangci-lint ]; then
		echo "Building $GOLANGCI_LINT into .tools/lint." >&2
		GOBIN=$PWD/.tools/lint/bin go install "$GOLANGCI_LINT"
	fi
}

if ! has go; then
	echo "Go is not on PATH. Install Go $(sed -n 's/^go //p' go.mod) or later, from https://go.dev/dl/." >&2
	exit 1
fi
for job; do note_needs "$job"; done
[ -z "$packages" ] || install_packages
for job; do install_tools "$job"; done
