# A stand-in for each vendor's driver, under its real name. The device tests have this folder on their library path.
DRIVERS := $(OUT)/drivers
STAND_IN := $(DRIVERS)/libstand-in.so
STAND_INS := $(addprefix $(DRIVERS)/,\
	libcuda.so.1 libcudart.so.12 libhsa-runtime64.so.1 libamdhip64.so libze_loader.so.1 libnrt.so.1 libSynapse.so)

# The copies of HIP and of the runtime below it that a framework brings, in a folder that is on no library path.
FRAMEWORK := $(DRIVERS)/framework
STAND_INS += $(FRAMEWORK)/libamdhip64-f00d.so $(FRAMEWORK)/libhsa-runtime64-f00d.so
DOUBLES += $(STAND_INS) $(DRIVERS)/libcudart.so

# The name that libfabric asks for. It also hides any real runtime that the machine has.
$(DRIVERS)/libcudart.so: $(DRIVERS)/libcudart.so.12
	ln -sf $(<F) $@

$(STAND_IN): drivers/ipc_handles.c drivers/ipc_handles.h
$(STAND_IN): private LDLIBS += $(SIMULATED_MEMORY_LIBS)
$(STAND_IN): drivers/stand_in.c drivers/stand_in.h $(SIMULATED_MEMORY)
	$(link-library)

$(DRIVERS)/libcuda.so.1: $(filter-out drivers/cuda_runtime.c,$(wildcard drivers/cuda*.[ch] drivers/ptx*.[ch]))
$(DRIVERS)/libcudart.so.12: drivers/cuda_runtime.c $(DRIVERS)/libcuda.so.1
$(DRIVERS)/libhsa-runtime64.so.1: drivers/hsa.c
$(DRIVERS)/libamdhip64.so: $(wildcard drivers/hip*.[ch]) $(DRIVERS)/libhsa-runtime64.so.1
$(DRIVERS)/libze_loader.so.1: drivers/level_zero.c
$(DRIVERS)/libnrt.so.1: drivers/neuron.c
$(DRIVERS)/libSynapse.so: drivers/synapse.c
$(FRAMEWORK)/libhsa-runtime64-f00d.so: drivers/hsa.c
$(FRAMEWORK)/libamdhip64-f00d.so: $(wildcard drivers/hip*.[ch]) $(FRAMEWORK)/libhsa-runtime64-f00d.so
$(FRAMEWORK)/libamdhip64-f00d.so: private CPPFLAGS += -DFRAMEWORK
$(FRAMEWORK)/libamdhip64-f00d.so: private LDLIBS += -Wl,-rpath,$(FRAMEWORK)

$(STAND_INS): private CPPFLAGS += $(addprefix -isystem ,$(wildcard $(CACHE)/cuda*-headers/targets/*/include) \
	$(CACHE)/rocr-headers/include $(CACHE)/hip-headers/include $(CACHE)/level-zero-headers/include)
$(STAND_INS): private LDLIBS += $(filter $(DRIVERS)/%,$^) -Wl,-rpath,$(DRIVERS) $(SIMULATED_MEMORY_LIBS)
$(STAND_INS): $(STAND_IN)
	$(link-library)
