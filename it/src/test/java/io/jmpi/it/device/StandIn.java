package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.it.contract.Payloads;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;
import java.util.List;

/** The stand-in drivers of {@code src/test/c/drivers}, which the JVM of these tests has on its library path. */
public final class StandIn {
    /** The vendors whose memory jmpi can classify, allocate and copy. */
    public static final List<Vendor> GPUS = List.of(Vendor.CUDA, Vendor.ROCM, Vendor.LEVEL_ZERO);

    private static final long ALIAS_DISTANCE = 1L << 36;

    /** As {@code enum flavour}. */
    public enum Flavour {
        PLAIN,
        VMM_ON_DEVICE,
        VMM_ON_HOST_NUMA,
        POOLED,
        OF_FRAMEWORK
    }

    /** As {@code enum tally}. */
    public enum Tally {
        ALLOCATIONS,
        HANDLES,
        COPIES,
        PAGEABLE_COPIES,
        CALLS,
        LAUNCHES,
        OPENED_HANDLES,
        BYTES_TO_HOST,
        BYTES_TO_DEVICE,
        BYTES_BETWEEN_DEVICES
    }

    /** Withdraws an order. */
    public interface Order extends AutoCloseable {
        @Override
        void close();
    }

    /** Memory that the program, not jmpi, has from a driver. */
    public record Foreign(Device device, long address, long length) implements AutoCloseable {
        @SuppressWarnings("restricted")
        public MemorySegment segment() {
            return MemorySegment.ofAddress(address).reinterpret(length);
        }

        /** Declared where the driver cannot be asked. */
        public MpiBuffer buffer() {
            return GPUS.contains(device.vendor())
                    ? MpiBuffer.of(segment(), Datatype.BYTE)
                    : MpiBuffer.of(segment(), Datatype.BYTE, device);
        }

        @Override
        public void close() {
            assertThat((byte) call("stand_in_free", address)).isOne();
        }
    }

    /** A stream of the program's. Each of its kernels runs until the test {@linkplain #finishKernel lets it end}. */
    public record Stream(long handle) {
        public static Stream on(int ordinal) {
            return new Stream(call("stand_in_stream", ordinal));
        }

        /** Queues a kernel that touches no memory. */
        public void queueKernel() {
            call("stand_in_hold", handle);
        }

        /** Queues a kernel that fills a buffer with a byte. */
        public void queueFill(MpiBuffer buffer, int value) {
            call("stand_in_queue_fill", handle, buffer.address(), buffer.byteSize(), value);
        }

        /** Queues a kernel that reads one buffer and writes another. */
        public void queueCopy(Vendor vendor, MpiBuffer from, MpiBuffer to) {
            queueKernel();
            call("stand_in_queue_copy", handle, iface(vendor), to.address(), from.address(), from.byteSize());
        }

        /** Lets the oldest kernel do its work and end. */
        public void finishKernel() {
            call("stand_in_run", handle);
        }

        public boolean isIdle() {
            return (byte) call("stand_in_is_idle", handle) != 0;
        }
    }

    private StandIn() {}

    /** The number of libfabric's {@code enum fi_hmem_iface}. */
    public static int iface(Vendor vendor) {
        return switch (vendor) {
            case CUDA -> 1;
            case ROCM -> 2;
            case LEVEL_ZERO -> 3;
            case NEURON -> 4;
            case SYNAPSE_AI -> 5;
        };
    }

    public static Foreign allocate(Vendor vendor, int ordinal, MemoryKind kind, long length) {
        return allocate(vendor, ordinal, kind, Flavour.PLAIN, length);
    }

    @SuppressWarnings("EnumOrdinal")
    public static Foreign allocate(Vendor vendor, int ordinal, MemoryKind kind, Flavour flavour, long length) {
        Device device = Device.of(vendor, ordinal);
        int simulatedKind = List.of(MemoryKind.PINNED, MemoryKind.DEVICE, MemoryKind.UNIFIED)
                .indexOf(kind);
        return new Foreign(
                device,
                call("stand_in_allocate", iface(vendor), ordinal, simulatedKind, flavour.ordinal(), length),
                length);
    }

    /** The bytes as the device itself sees them, so that a test need not trust jmpi's copies. */
    @SuppressWarnings("restricted")
    public static MpiBuffer behind(MpiBuffer buffer) {
        return buffer.kind() == MemoryKind.HOST
                ? buffer
                : MpiBuffer.of(
                        MemorySegment.ofAddress(buffer.address() + ALIAS_DISTANCE)
                                .reinterpret(buffer.byteSize()),
                        buffer.datatype());
    }

    public static MpiBuffer fill(MpiBuffer buffer, long seed) {
        Payloads.fill(behind(buffer), seed);
        return buffer;
    }

    public static void check(MpiBuffer buffer, long seed) {
        Payloads.check(behind(buffer), seed);
    }

    /** Has a driver's function return this status, or turns one of the stand-ins' switches on. */
    public static Order order(String name, int status) {
        setOrder(name, status);
        return () -> setOrder(name, 0);
    }

    @SuppressWarnings("EnumOrdinal")
    public static long tally(Tally tally) {
        return call("stand_in_tally", tally.ordinal(), 0);
    }

    public static long call(String function, long... arguments) {
        return callIn("libstand-in.so", function, arguments);
    }

    @SuppressWarnings("restricted")
    public static long callIn(String library, String function, long... arguments) {
        long[] w = Arrays.copyOf(arguments, 5);
        try {
            return (long) Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(library, Arena.global()).findOrThrow(function),
                            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                    .invokeExact(w[0], w[1], w[2], w[3], w[4]);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    private static void setOrder(String name, int status) {
        try (Arena arena = Arena.ofConfined()) {
            call("stand_in_order", arena.allocateFrom(name).address(), status);
        }
    }
}
