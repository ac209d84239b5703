#!/usr/bin/env bash
# Removes what `make install` put under PREFIX, and nothing else. Start it in the sources.
# Usage: remove-installed.sh [--to-replace] PREFIX FILE...
# The FILEs are those outside lib/kernelgate. With --to-replace, a file of the user's that an
# installation would replace is an error, and nothing is removed.
set -euo pipefail

replaces=
[[ $1 != --to-replace ]] || { replaces=1 && shift; }
prefix=${1%/}
shift
home=$prefix/lib/kernelgate
own=()

# claim PATH TEST...: whatever is at the path is ours if the test passes.
claim() {
  [[ -e $1 || -L $1 ]] || return 0
  if "${@:2}"; then
    own+=("$1")
  elif [[ $replaces ]]; then
    echo "$1: would be replaced, but kernelgate did not install it; move it away, or give another PREFIX" >&2
    exit 2
  fi
}

is_installation() {
  [[ -f $home/installed-files || -f $home/kernelgate && -f $home/tracer.so && -f $home/plots/draw.gp ]]
}

# An installation without a list has the files that these sources would install.
list_home() {
  if [[ -f $home/installed-files ]]; then
    cat "$home/installed-files"
  else
    find plots templates ci -type f
    (cd suite && find include scripts -type f)
    printf '%s\n' kernelgate tracer.so backend-cuda.so
    for workload in kernels/*/; do
      printf 'modules/%s.so\n' {cpu,cuda}/"$(basename "$workload")"
    done
  fi
  printf '%s\n' files.tar installed-files
}

claim "$prefix/bin/kernelgate" test "$(readlink "$prefix/bin/kernelgate")" = ../lib/kernelgate/kernelgate
for file; do
  claim "$prefix/$file" grep -qsE 'define KERNELGATE_H|^Name: kernelgate|^\.TH KERNELGATE|_kernelgate kernelgate|^# find_package\(kernelgate' "$prefix/$file"
done
while IFS= read -r file; do
  [[ $file == */ ]] || claim "$home/$file" is_installation
  if [[ $file == *.py ]] && is_installation; then
    own+=("$home/${file%/*}/__pycache__/$(basename "$file" .py)".*.pyc)
  fi
done < <(list_home)

for path in "${own[@]}"; do
  rm -f "$path"
  folder=${path%/*}
  while [[ $folder == "$home"* ]] && rmdir "$folder" 2>/dev/null; do
    folder=${folder%/*}
  done
done
