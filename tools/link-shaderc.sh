#!/bin/sh
# Usage: tools/link-shaderc.sh [FOLDER]
# Debian 12's libshaderc does not load, because it was built without glslang. This links a whole one from Debian's
# static libraries, into FOLDER or else lib/vkscript, where vkscript looks. With it a reload takes 1 ms, not 60.
# It does nothing where the system's library works, unless FOLDER is given. It exits with 3 if packages are missing.
# CC may be a cross compiler, and ARCHIVES a folder that has the static libraries.
set -eu
output=${1:-$(dirname "$0")/../lib/vkscript}/libshaderc_shared.so.1
cc=${CC:-cc}

# path_of FILE: where the linker finds a library; it fails if nowhere.
path_of() {
	path=${ARCHIVES:+$ARCHIVES/$1}
	path=${path:-$("$cc" -print-file-name="$1")}
	[ -e "$path" ] && [ "$path" != "$1" ] && echo "$path"
}

if [ $# = 0 ]; then
	system=$(path_of libshaderc.so.1) || exit 0
	ldd -r "$system" 2>&1 | grep -q 'undefined symbol' || exit 0
fi
shaderc=$(path_of libshaderc_combined.a) || exit 3
[ -z "$(find "$output" -newer "$shaderc" 2>/dev/null)" ] || exit 0
archives=
for name in glslang MachineIndependent GenericCodeGen OSDependent OGLCompiler SPIRV HLSL SPIRV-Tools-opt SPIRV-Tools; do
	archives="$archives $(path_of "lib$name.a")" || exit 3
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The archive hides its functions, so each is renamed, and a public one passes its arguments on.
for name in $("$("$cc" -print-prog-name=nm)" --defined-only "$shaderc" | sed -n 's/.* T \(shaderc_[a-z_]*\)$/\1/p'); do
	echo "$name hidden_$name" >>"$work/names"
	echo "long hidden_$name(WORDS); long $name(WORDS) { return hidden_$name(a, b, c, d, e, f, g); }" >>"$work/public.c"
done
"$("$cc" -print-prog-name=objcopy)" --redefine-syms "$work/names" "$shaderc" "$work/shaderc.a"

mkdir -p "$(dirname "$output")"
# shellcheck disable=SC2086 # a list of paths
"$cc" -shared -fPIC -O -s -o "$output" -DWORDS='long a, long b, long c, long d, long e, long f, long g' "$work/public.c" \
	-Wl,--start-group "$work/shaderc.a" $archives -Wl,--end-group,--no-undefined,-Bsymbolic -l:libstdc++.so.6 -lm -pthread
