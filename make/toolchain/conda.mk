# An activated conda environment names its own compilers and flags, which see none of the system's
# libraries. Unless it holds the runner's libraries itself, the system's compilers take over. nvcc
# keeps the environment's, whose version suits it.
PKG_CONFIG ?= pkg-config

from_environment = $(filter environment,$(origin $1))
CONDA_LACKS := $(foreach package,$(PACKAGES),$(if $(wildcard $(CONDA_PREFIX)/lib/pkgconfig/$(package).pc),,$(package))) \
	$(if $(wildcard $(CONDA_PREFIX)/lib/libiberty.a),,libiberty)
ifneq ($(and $(call from_environment,CC),$(findstring -conda,$(CC)),$(strip $(CONDA_LACKS))),)
# By full path, because the environment may have programs of the same names, and a linker.
CC := /usr/bin/gcc
CXX := /usr/bin/g++
PKG_CONFIG := /usr/bin/pkg-config
LDFLAGS := -B/usr/bin
undefine CFLAGS
endif
