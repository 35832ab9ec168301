package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.accelerator.cuda.CudaDriver;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A CUDA device of a test's own, so that no other test meets its refused kernels or its failed stream. */
final class KernelFixture implements AutoCloseable {
    private static final long ALIAS_DISTANCE = 1L << 36;

    final Driver driver = new CudaDriver(Driver.load(List.of("libcuda.so.1")));
    final Accelerator device = driver.device(0);
    private final List<Runnable> frees = new ArrayList<>();

    /** Every spec that has a kernel. */
    static List<ReductionSpec> specs() {
        List<ReductionSpec> specs = new ArrayList<>();
        for (ReduceOp op : List.of(ReduceOp.SUM, ReduceOp.PROD, ReduceOp.MIN, ReduceOp.MAX)) {
            for (ElementType type :
                    List.of(ElementType.FLOAT32, ElementType.FLOAT64, ElementType.INT32, ElementType.INT64)) {
                specs.add(ReductionSpec.of(op, type));
            }
            for (ElementType half : List.of(ElementType.FLOAT16, ElementType.BFLOAT16)) {
                for (int halves = 1; halves < 8; halves++) {
                    specs.add(new ReductionSpec(
                            op,
                            (halves & 1) != 0 ? half : ElementType.FLOAT32,
                            (halves & 2) != 0 ? half : ElementType.FLOAT32,
                            (halves & 4) != 0 ? half : ElementType.FLOAT32));
                }
            }
        }
        return specs;
    }

    long allocate(long bytes) {
        return allocate(device, MemoryType.DEVICE_ONLY, bytes);
    }

    long allocate(Accelerator holder, MemoryType type, long bytes) {
        long address = holder.allocate(type, bytes);
        frees.add(() -> holder.free(type, address));
        return address;
    }

    /** Returns the address of bytes that lie that far into an allocation, and end where it ends. */
    long place(byte[] bytes, int offset) {
        long address = allocate((long) offset + bytes.length) + offset;
        write(address, bytes);
        return address;
    }

    static void write(long address, byte[] bytes) {
        NativeMemory.view(address + ALIAS_DISTANCE, bytes.length).copyFrom(MemorySegment.ofArray(bytes));
    }

    static byte[] read(long address, int length) {
        return NativeMemory.view(address + ALIAS_DISTANCE, length).toArray(JAVA_BYTE);
    }

    @Override
    public void close() {
        frees.forEach(Runnable::run);
        frees.clear();
    }
}
