package io.jmpi.accelerator.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Native;
import io.jmpi.sys.NonBlocking;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A kernel that the driver has compiled for one device. It stays loaded as long as the context. Thread-safe.
 *
 * @param launches counts those of all the device's kernels
 */
record CudaFunction(CudaDevice device, AtomicLong launches, long handle) {
    /** The most blocks that a grid may have in its first dimension. */
    static final long MAX_BLOCKS = Integer.MAX_VALUE;

    private static final int CU_JIT_ERROR_LOG_BUFFER = 5;
    private static final int CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
    private static final int LOG_BYTES = 2048;

    /** Throws {@link AcceleratorException}, with the compiler's log, if the driver refuses. */
    static CudaFunction load(CudaDevice device, AtomicLong launches, String name, String ptx) {
        assert NonBlocking.mayBlock("compiling a kernel");
        Native.linkLongCalls();
        try (Arena arena = Arena.ofConfined();
                CallArgs args = new CallArgs()) {
            MemorySegment log = arena.allocate(LOG_BYTES + 1);
            long options = args.set(0, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
            long values = args.set(1, log.address());
            args.set(2, LOG_BYTES);
            try {
                device.require("cuModuleLoadDataEx", args.address(3), Native.string(arena, ptx), 2, options, values);
                // A driver that loads lazily does so now, and not in the first launch.
                device.require("cuModuleGetFunction", args.address(4), args.get(3), Native.string(arena, name));
            } catch (AcceleratorException refusal) {
                String reason = log.getString(0).strip().replace('\n', ' ');
                throw new AcceleratorException(device + " cannot load the kernel " + name + ": " + refusal.getMessage()
                        + (reason.isEmpty() ? "" : ". The compiler says: " + reason)
                        + ". The driver compiles it with libnvidia-ptxjitcompiler.so.1, which must be installed, and"
                        + " CUDA_DISABLE_PTX_JIT must not be set");
            }
            return new CudaFunction(device, launches, args.get(4));
        }
    }

    /**
     * Queues the kernel on jmpi's stream.
     *
     * @param words one for each parameter, and as many for the last as its declared size. A shorter parameter is the
     *     low half of its word
     */
    void launch(long blocks, int parameters, long[] words) {
        if (blocks > MAX_BLOCKS) {
            throw new AcceleratorException("the buffer is too long for one launch of a kernel. Pass it in parts");
        }
        // The driver has copied the parameters when the call returns.
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment memory = arena.allocate(JAVA_LONG, parameters + words.length);
            MemorySegment.copy(words, 0, memory, JAVA_LONG, (long) parameters * Long.BYTES, words.length);
            for (int i = 0; i < parameters; i++) {
                memory.setAtIndex(JAVA_LONG, i, memory.address() + (long) (parameters + i) * Long.BYTES);
            }
            long stream = device.streamForWork();
            device.require("cuLaunchKernel", handle, blocks, 1, 1, Ptx.THREADS, 1, 1, 0, stream, memory.address(), 0);
            launches.incrementAndGet();
        }
    }
}
