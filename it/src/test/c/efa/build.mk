# A simulated EFA device under each packaged libfabric, with and without RDMA: efa/VERSION-MODEL/libsimulated-efa.so.
#
# That file is loaded in place of libfabric. It defines the verbs, and it needs a byte-for-byte copy of the packaged
# library, whose calls therefore reach it before libibverbs. Each copy finds its cards by itself, so one process can
# hold them all beside the originals.

EFA_VERSIONS := 1.17 2.1+cuda 2.4 2.6
EFA_CONDA := $(CACHE)/libfabric-2.6
EFA_PACKAGED_1.17 := /usr/lib/$(shell uname -m)-linux-gnu/libfabric.so.1
EFA_PACKAGED_2.1+cuda := $(CACHE)/libfabric-cuda/libfabric.so.1
EFA_PACKAGED_2.4 := $(CACHE)/libfabric-2.4/lib/libfabric.so.1
EFA_PACKAGED_2.6 := $(EFA_CONDA)/lib/libfabric.so.1
EFA_SYSFS := $(OUT)/efa/sysfs
EFA_OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(filter-out efa/model.c,$(wildcard efa/*.c)))
EFA_FOLDERS := $(foreach version,$(EFA_VERSIONS),$(foreach model,rdma plain,$(OUT)/efa/$(version)-$(model)))

DOUBLES += $(EFA_FOLDERS:=/libsimulated-efa.so) $(EFA_SYSFS)/class/infiniband_verbs/abi_version

# The headers of the newer rdma-core, whose structs extend the older's.
$(EFA_OBJECTS): $(OUT)/efa/%.o: efa/%.c $(wildcard efa/*.h) memory/simulated_memory.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fvisibility=hidden -isystem $(EFA_CONDA)/include -DSYSFS='"$(EFA_SYSFS)"' -c -o $@ $<

# Linking to the copy would record its soname, which any libfabric in the process satisfies. The stub records its path.
$(EFA_FOLDERS:=/libsimulated-efa.so): $(OUT)/efa/%/libsimulated-efa.so: efa/model.c $(EFA_OBJECTS) $(SIMULATED_MEMORY) \
		$(foreach version,$(EFA_VERSIONS),$(EFA_PACKAGED_$(version)))
	@mkdir -p $(@D)
	install $(EFA_PACKAGED_$(firstword $(subst -, ,$*))) $(@D)/libfabric.so.1
	$(CC) -shared -Wl,-soname,$(@D)/libfabric.so.1 -o $(@D)/stub.so -x c /dev/null
	$(CC) $(CFLAGS) -fvisibility=hidden -DHAS_RDMA=$(if $(findstring rdma,$*),true,false) -shared -Wl,-z,defs -o $@ \
		$< $(EFA_OBJECTS) $(SIMULATED_MEMORY_LIBS) -Wl,--no-as-needed $(@D)/stub.so \
		-Wl,--disable-new-dtags $(if $(filter 2.%,$*),-Xlinker -rpath=$(EFA_CONDA)/lib)

include efa/sysfs.mk
