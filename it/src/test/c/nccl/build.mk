# Stand-ins for NCCL and RCCL, in a folder that is on no library path. Both are built on NCCL's header, since Debian's
# header of RCCL predates ncclConfig_t.
NCCL_STAND_INS := $(OUT)/nccl/libnccl.so.2 $(OUT)/nccl/librccl.so.1
DOUBLES += $(NCCL_STAND_INS)

$(OUT)/nccl/libnccl.so.2: $(OUT)/drivers/libcuda.so.1
$(OUT)/nccl/librccl.so.1: $(OUT)/drivers/libamdhip64.so
$(OUT)/nccl/librccl.so.1: private CPPFLAGS += -DRCCL

# The guards leave out CUDA's short floats, which nccl.h includes without need and which take further headers.
$(NCCL_STAND_INS): private CPPFLAGS += -D__CUDA_FP16_H__ -D__CUDA_BF16_H__ -D__CUDA_FP8_H__ \
	$(addprefix -isystem ,$(wildcard $(CACHE)/cuda*-headers/targets/*/include) $(CACHE)/nccl-headers/include)
$(NCCL_STAND_INS): private LDLIBS += $(filter $(OUT)/drivers/%,$^) -Wl,-rpath,$(OUT)/drivers $(SIMULATED_MEMORY_LIBS)
$(NCCL_STAND_INS): $(wildcard nccl/*.[ch]) $(OUT)/drivers/libstand-in.so
	$(link-library)
