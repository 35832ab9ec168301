package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reduces on a simulated device whose memory lies on the host, and which can add ints and nothing else. */
@Timeout(60)
class DeviceReductionTest {
    private static final int COUNT = 100;

    private final AtomicLong added = new AtomicLong();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theDeviceReducesWhatItCanAndTheHostTheRest(boolean blocking) {
        Device device = new Device(new AddingDevice());
        Mpi.builder().set("coll.sm", "false").runThreads(2, mpi -> {
            Communicator world = mpi.world();
            try (Arena arena = Arena.ofShared()) {
                int[] values =
                        IntStream.range(0, COUNT).map(i -> i + world.rank()).toArray();
                MemorySegment result = arena.allocate(JAVA_INT, COUNT);
                MpiBuffer in = MpiBuffer.of(arena.allocateFrom(JAVA_INT, values), Datatype.INT, device);
                MpiBuffer out = MpiBuffer.of(result, Datatype.INT, device);
                for (Op op : new Op[] {Op.SUM, Op.MAX}) {
                    if (blocking) {
                        world.allReduce(in, out, op);
                    } else {
                        world.iallReduce(in, out, op).await();
                    }
                    int factor = op == Op.SUM ? 2 : 1;
                    assertThat(result.toArray(JAVA_INT))
                            .isEqualTo(IntStream.range(0, COUNT)
                                    .map(i -> factor * i + 1)
                                    .toArray());
                }
            }
        });
        assertThat(added).hasValue(2 * COUNT);
    }

    /** No driver can be asked about the memory of this vendor, so jmpi believes that it lies on the device. */
    private final class AddingDevice extends Accelerator {
        AddingDevice() {
            super(new NoDriver(), 0);
        }

        @Override
        public boolean canCopy() {
            return true;
        }

        @Override
        public DeviceEvent startCopy(long to, long from, long bytes) {
            NativeMemory.copy(from, to, bytes);
            return DeviceEvent.DONE;
        }

        @Override
        public boolean canReduce(ReduceOp op, ElementType type) {
            return op == ReduceOp.SUM && type == ElementType.INT32;
        }

        @Override
        public DeviceEvent startReduce(ReduceOp op, ElementType type, long left, long right, long result, long count) {
            for (long at = 0; at < count * Integer.BYTES; at += Integer.BYTES) {
                int sum = intAt(left + at).get(JAVA_INT, 0) + intAt(right + at).get(JAVA_INT, 0);
                intAt(result + at).set(JAVA_INT, 0, sum);
            }
            added.addAndGet(count);
            return DeviceEvent.DONE;
        }

        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            throw new UnsupportedOperationException("no NIC takes part");
        }
    }

    private static final class NoDriver extends Driver {
        NoDriver() {
            super(Vendor.NEURON, null);
        }

        @Override
        protected List<Accelerator> start() {
            return List.of();
        }
    }

    private static MemorySegment intAt(long address) {
        return NativeMemory.view(address, Integer.BYTES);
    }
}
