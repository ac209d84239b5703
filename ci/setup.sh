#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for the make goals in the arguments.
# With no goal, it installs those of all goals.
set -euo pipefail

to_run=(gcc g++ make git pkg-config libgsl-dev libjansson-dev libglib2.0-dev libpng-dev
  libelf-dev libiberty-dev gnuplot-nox fonts-dejavu-core python3 python3-venv)
to_test=(python3-pytest python3-pytest-xdist python3-hypothesis python3-scipy python3-yaml
  python3-pytest-benchmark libbenchmark-dev hyperfine cmake cmark-gfm python3-pip git-lfs
  libgtest-dev)
# Ubuntu has Chromium only as a snap, so there the browser tests are skipped.
if grep -qs '^ID=debian$' /etc/os-release; then
  to_test+=(chromium chromium-driver python3-selenium python3-pil)
fi
to_lint=(clang-format clang-tidy shellcheck flake8 mypy)

wanted=("${to_run[@]}")
(($#)) || set -- test lint
for goal; do
  case $goal in
    test | test-programs) wanted+=("${to_test[@]}") ;;
    lint | tidy | format) wanted+=("${to_lint[@]}") ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu. Install your system's equivalents of: ${wanted[*]}" >&2
  exit 2
fi

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
    missing+=("$package")
done

if ((${#missing[@]})); then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  if ! command -v "${as_root[0]}" >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 2
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}"
fi

if ! command -v nvcc >/dev/null && [[ ! -x /usr/local/cuda/bin/nvcc ]]; then
  echo "nvcc was not found, so only the CPU side will be built. For the GPU, install the CUDA" \
    "Toolkit, 12.0 or newer, from https://developer.nvidia.com/cuda-downloads and put its bin" \
    "folder on PATH." >&2
fi
