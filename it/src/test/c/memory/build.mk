# A library that uses simulated memory depends on SIMULATED_MEMORY and adds SIMULATED_MEMORY_LIBS to its LDLIBS.
SIMULATED_MEMORY := $(OUT)/libsimulated-memory.so
SIMULATED_MEMORY_LIBS := -L$(OUT) -lsimulated-memory -Wl,-rpath,$(OUT)
DOUBLES += $(SIMULATED_MEMORY)

$(SIMULATED_MEMORY): $(wildcard memory/*.[ch])
	$(link-library)
