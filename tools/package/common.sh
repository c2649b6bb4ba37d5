# shellcheck shell=bash
# What both packages start from. The scripts that read this take BUILD_FOLDER and OUTPUT_FOLDER.
set -euo pipefail
umask 022
export LC_ALL=C.UTF-8

if (($# != 2)); then
  echo "Usage: $0 BUILD_FOLDER OUTPUT_FOLDER" >&2
  exit 2
fi
build=$(realpath "$1")
mkdir -p "$2"
output=$(realpath "$2")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
version=$("$build/troupe" --version | cut -d ' ' -f 2)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$here" log -1 --format=%ct 2>/dev/null || date +%s)}
export output version SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# install_into FOLDER PREFIX
install_into() {
  DESTDIR=$1 cmake --install "$build" --prefix "$2" >/dev/null
  chmod -R u+w,go-w,a+rX "$1"
  grep -rlZ '^#!/' "$1$2/share/troupe/examples" --include='*.sbatch' | xargs -0r chmod +x
  strip --remove-section=.comment "$1$2/bin/troupe"
}

# The program loads CAF late, and does not name it. This copy does, for the tools that read dependencies.
make_whole_program() {
  local caf
  caf=$(sed -n 's/^LIBRARY_caf_core:FILEPATH=//p' "$build/CMakeCache.txt")
  patchelf --add-needed "$(patchelf --print-soname "$caf")" --output "$1" "$build/troupe"
}

# The Debian packages whose code is linked into the program.
linked_in() {
  {
    sed -n 's/^\(LIBRARY_[^:]*\|ROCKSDB_ARCHIVE\):FILEPATH=\(.*\.a\)$/\2/p' "$build/CMakeCache.txt"
    realpath "$(g++ -print-file-name=libc.a)" "$(g++ -print-file-name=libstdc++.a)"
    printf '/usr/include/%s\n' CLI/CLI.hpp fmt/core.h nlohmann/json.hpp spdlog/spdlog.h tl/expected.hpp
  } | owners
}

# Of the files on stdin. dpkg knows some only by their path from before /lib became a link.
owners() {
  local file
  while read -r file; do
    dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}"
  done | cut -d : -f 1 | sort -u
}

# add_notices FOLDER PACKAGE...: with those of the console's libraries.
add_notices() {
  local package modules=$here/../console/node_modules
  mkdir -p "$1"
  for package in "${@:2}"; do
    cp "/usr/share/doc/$package/copyright" "$1/$package.txt"
  done
  for package in anser preact uplot yaml @xterm/xterm @xterm/addon-fit; do
    cp "$modules/$package/LICENSE" "$1/${package##*/}.txt"
  done
}
