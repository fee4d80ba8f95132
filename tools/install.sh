#!/bin/sh
# Usage: tools/install.sh install|uninstall PREFIX
# Lays out bin/vkscript, the compilers in lib/vkscript, its shell completions and its manual under PREFIX. The packages use it too.
set -eu
action=$1
# Make and zsh leave the tilde of PREFIX=~/.local as it is.
case $2 in
"~"/*) prefix=$HOME/${2#*/} ;;
*) prefix=$2 ;;
esac
root=$(cd "$(dirname "$0")/.." && pwd)
manual=$prefix/share/doc/vkscript
umask 022
if [ "$(cd "$prefix" 2>/dev/null && pwd -P)" = "$(cd "$root" && pwd -P)" ]; then
	echo "PREFIX must be another folder than the clone." >&2
	exit 2
fi

completion_file() {
	case $1 in
	bash) echo "$prefix/share/bash-completion/completions/vkscript" ;;
	zsh) echo "$prefix/share/zsh/${ZSH_FUNCTIONS:-site-functions}/_vkscript" ;;
	fish) echo "$prefix/share/fish/vendor_completions.d/vkscript.fish" ;;
	esac
}

rm -f "$prefix/bin/vkscript"
rm -rf "$manual" "$prefix/lib/vkscript"
for shell in bash zsh fish; do rm -f "$(completion_file $shell)"; done
[ "$action" = install ] || exit 0

mkdir -p "$prefix/bin" "$manual"
install -m 755 "$root/bin/vkscript" "$prefix/bin/vkscript"
for shell in bash zsh fish; do
	file=$(completion_file $shell)
	mkdir -p "$(dirname "$file")"
	"$root/bin/vkscript" completion $shell >"$file"
done
if [ -d "$root/lib/vkscript" ]; then
	mkdir -p "$prefix/lib"
	cp -R "$root/lib/vkscript" "$prefix/lib/"
	chmod -R u=rwX,go=rX "$prefix/lib/vkscript"
fi
for item in README.md CHANGELOG.md LICENSE docs examples; do cp -R "$root/$item" "$manual/"; done
chmod -R u=rwX,go=rX "$manual"
