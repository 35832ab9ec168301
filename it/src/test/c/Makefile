# Builds the test doubles into it/target/doubles. Maven runs this before the tests.
# Each folder's build.mk adds its files to DOUBLES. bin/test installs the headers that they need.

OUT := $(abspath ../../../target/doubles)
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jmpi

CFLAGS := -std=gnu17 -O1 -g -Wall -Wextra -Werror -D_GNU_SOURCE -fPIC -pthread

# The recipe of a shared library made from a rule's C sources. A rule adds its own CPPFLAGS and LDLIBS.
define link-library
@mkdir -p $(@D)
$(CC) $(CFLAGS) $(CPPFLAGS) -shared -Wl,-soname,$(@F) -Wl,-z,defs -o $@ $(filter %.c,$^) $(LDLIBS)
endef

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all

# First, because the others use its variables.
include memory/build.mk
include $(filter-out memory/build.mk,$(wildcard */build.mk))

all: $(DOUBLES)
