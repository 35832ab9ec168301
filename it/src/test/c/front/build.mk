FRONT := $(OUT)/front/libfront.so
FRONT_HEADERS := -isystem $(CACHE)/libfabric-2-headers/include
DOUBLES += $(FRONT) $(OUT)/front/misuse

$(FRONT): private CPPFLAGS += $(FRONT_HEADERS) -fvisibility=hidden
$(FRONT): private LDLIBS += $(SIMULATED_MEMORY_LIBS) -Wl,-Bsymbolic
$(FRONT): $(filter-out front/misuse.c,$(wildcard front/*.[ch])) $(SIMULATED_MEMORY)
	$(link-library)

# It has no path to the front: its caller picks a copy through LD_LIBRARY_PATH.
$(OUT)/front/misuse: front/misuse.c $(FRONT)
	$(CC) $(CFLAGS) $(FRONT_HEADERS) -o $@ $< -L$(@D) -lfront $(SIMULATED_MEMORY_LIBS)
