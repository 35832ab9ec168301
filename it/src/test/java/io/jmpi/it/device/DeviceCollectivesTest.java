package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.it.contract.Drill;
import io.jmpi.it.device.StandIn.Tally;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.function.BiConsumer;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Collectives on simulated GPUs, whose results are compared with those of the same call on the host. */
class DeviceCollectivesTest {
    /** Enough for the kernels that read the peers' buffers, and no multiple of any number of ranks. */
    private static final int LONG = 20_011;

    private record Case(Datatype type, Op op) {}

    private static final List<Case> CASES = List.of(
            new Case(Datatype.FLOAT, Op.AVG),
            new Case(Datatype.BFLOAT16, Op.SUM),
            new Case(Datatype.FLOAT16, Op.AVG),
            new Case(Datatype.DOUBLE, Op.PROD),
            new Case(Datatype.LONG, Op.MIN));

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            2; 1; coll.segment;      512k
            5; 1; coll.segment;      4k
            5; 1; coll.algorithms;   allReduce:ring,reduceScatter:ring,scan:chain,reduce:binomial
            5; 1; coll.algorithms;   allReduce:doubling,reduceScatter:halving,reduce:halving
            5; 1; coll.reproducible; true
            5; 2; coll.segment;      8k
            """)
    void reductionsGiveTheBitsOfTheHost(int ranks, int hosts, String setting, String value) {
        long launches = StandIn.tally(Tally.LAUNCHES);
        Mpi.builder()
                .set(setting, value)
                .set("transport", "sm,tcp")
                .set("simulated.hosts", Integer.toString(hosts))
                .runThreads(ranks, mpi -> {
                    for (Case each : CASES) {
                        compareReductions(mpi, Vendor.CUDA, each, 37);
                        compareReductions(mpi, Vendor.CUDA, each, LONG);
                    }
                });
        assertThat(StandIn.tally(Tally.LAUNCHES)).isGreaterThan(launches);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void everyCollectiveWorksInEveryForm(int ranks) {
        Mpi.runThreads(
                ranks,
                mpi -> new Drill(mpi.world(), (_, bytes, releases) -> {
                            MpiBuffer buffer = allocate(mpi, Vendor.CUDA, Datatype.BYTE, bytes);
                            releases.add(buffer::close);
                            return buffer;
                        })
                        .runAll(5_003));
    }

    @Test
    void aLongAllReduceWithinAHostIsTwoLaunchesAtEachRank() {
        long launches = StandIn.tally(Tally.LAUNCHES);
        Mpi.runThreads(4, mpi -> compareAllReduce(mpi, Vendor.CUDA, CASES.getFirst(), 1_000_003));
        assertThat(StandIn.tally(Tally.LAUNCHES) - launches).isEqualTo(2 * 4);
    }

    @Test
    void aReduceScatterInPlaceLeavesItsResultAtTheStartOrOnItsOwnBlock() {
        Mpi.runThreads(4, mpi -> {
            int rank = mpi.world().rank();
            long start = rank % 2 == 0 ? 0 : (long) rank * LONG;
            compare(mpi, Vendor.CUDA, Datatype.FLOAT, 4 * LONG, LONG, (in, out) -> {
                mpi.world().reduceScatter(in, in.slice(start, LONG), Op.SUM);
                out.copyFrom(in.slice(start, LONG));
            });
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"HOST", "UNIFIED"})
    void oneRankMayHaveAnotherKindOfMemory(MemoryKind kind) {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer expected = random(Datatype.FLOAT, LONG, world.rank());
            MpiBuffer values = mpi.allocate(
                    Datatype.FLOAT, LONG, world.rank() == 1 ? kind : MemoryKind.DEVICE, Device.of(Vendor.CUDA, 1));
            StandIn.behind(values).copyFrom(expected);

            world.allReduce(expected, Op.SUM);
            world.allReduce(values, Op.SUM);

            assertSame(values, expected);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"ROCM", "LEVEL_ZERO"})
    void otherVendorsReduceOnTheHostThroughPinnedMemory(Vendor vendor) {
        Mpi.runThreads(3, mpi -> {
            for (int count : new int[] {5, 700_001}) {
                MpiBuffer expected =
                        random(Datatype.BFLOAT16, count, mpi.world().rank());
                MpiBuffer values = allocate(mpi, vendor, Datatype.BFLOAT16, count);
                MpiBuffer few = allocate(mpi, vendor, Datatype.INT, 3);
                StandIn.behind(values).copyFrom(expected);
                mpi.world().allReduce(expected, Op.AVG);
                long pageable = StandIn.tally(Tally.PAGEABLE_COPIES);

                mpi.world().iallReduce(values, Op.AVG).await();
                mpi.world().allReduce(few, Op.SUM);

                assertThat(StandIn.tally(Tally.PAGEABLE_COPIES)).isEqualTo(pageable);
                assertSame(values, expected);
                mpi.world().barrier();
            }
        });
    }

    @Test
    void aDeviceWithoutRoomForScratchMemoryFallsBackWithOneWarning() {
        List<String> log = logOf(() -> Mpi.runThreads(3, mpi -> {
            MpiBuffer expected = random(Datatype.FLOAT, 3 * LONG, mpi.world().rank());
            MpiBuffer values = allocate(mpi, Vendor.CUDA, Datatype.FLOAT, 3 * LONG);
            StandIn.behind(values).copyFrom(expected);
            mpi.world().reduceScatter(expected, expected.slice(0, LONG), Op.SUM);
            mpi.world().barrier();
            try (var _ = StandIn.order("cuMemAlloc_v2", 2)) {
                mpi.world().reduceScatter(values, values.slice(0, LONG), Op.SUM);
                mpi.world().barrier();
            }
            assertSame(values.slice(0, LONG), expected.slice(0, LONG));
        }));
        assertThat(log).singleElement().asString().contains("no room", "CUDA_ERROR_OUT_OF_MEMORY");
    }

    /** While no event occurs, a call that waited for its device would never return. */
    @ParameterizedTest
    @CsvSource({"CUDA, 3", "CUDA, 2000", "CUDA, 20011", "ROCM, 20011"})
    void aNonblockingCallDoesNotWaitForItsDevice(Vendor vendor, int count) {
        CyclicBarrier both = new CyclicBarrier(2);
        Mpi.runThreads(2, mpi -> {
            MpiBuffer expected = random(Datatype.FLOAT, count, mpi.world().rank());
            MpiBuffer values = allocate(mpi, vendor, Datatype.FLOAT, count);
            StandIn.behind(values).copyFrom(expected);
            mpi.world().allReduce(expected, Op.SUM);
            both.await();
            Request request;
            try (var _ = StandIn.order("stalled-events", 1)) {
                both.await();
                request = mpi.world().iallReduce(values, Op.SUM);
                assertThatThrownBy(() -> request.await(Duration.ofMillis(50))).isInstanceOf(MpiException.class);
                both.await();
            }
            request.await();
            assertSame(values, expected);
        });
    }

    @Test
    void manyNonblockingCallsRunAtOnce() {
        Mpi.runThreads(
                3,
                mpi -> compare(mpi, Vendor.CUDA, Datatype.FLOAT, 20 * LONG, 20 * LONG, (in, out) -> {
                    List<Request> requests = new ArrayList<>();
                    for (long start = 0; start < in.count(); start += LONG) {
                        requests.add(mpi.world().iallReduce(in.slice(start, LONG), out.slice(start, LONG), Op.SUM));
                    }
                    requests.reversed().forEach(Request::await);
                }));
    }

    @Test
    void ranksThatDisagreeOnTheLengthAreTold() {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer values = allocate(
                    mpi, Vendor.CUDA, Datatype.BFLOAT16, LONG + mpi.world().rank());
            assertThatThrownBy(() -> mpi.world().allReduce(values, Op.SUM)).hasMessageContaining("disagree");
        });
    }

    private static void compareReductions(Mpi mpi, Vendor vendor, Case each, int count) {
        Communicator world = mpi.world();
        Datatype type = each.type;
        compareAllReduce(mpi, vendor, each, count);
        compare(mpi, vendor, type, count * world.size(), count, (in, out) -> world.reduceScatter(in, out, each.op));
        compare(mpi, vendor, type, count, count, (in, out) -> world.reduce(in, out, each.op, 1));
        compare(mpi, vendor, type, count, count, (in, out) -> {
            world.iscan(in, in, each.op).await();
            out.copyFrom(in);
        });
    }

    private static void compareAllReduce(Mpi mpi, Vendor vendor, Case each, int count) {
        compare(mpi, vendor, each.type, count, count, (in, out) -> mpi.world().allReduce(in, out, each.op));
    }

    /** Makes a call on the host and on a device. There each rank's buffers start at another odd or even address. */
    private static void compare(
            Mpi mpi, Vendor vendor, Datatype type, int inCount, int outCount, BiConsumer<MpiBuffer, MpiBuffer> call) {
        int rank = mpi.world().rank();
        MpiBuffer input = random(type, inCount, rank);
        MpiBuffer expected =
                MpiBuffer.of(new byte[outCount * (int) type.byteSize()]).as(type);
        try (MpiBuffer in = allocate(mpi, vendor, Datatype.BYTE, rank + input.byteSize());
                MpiBuffer out = allocate(mpi, vendor, Datatype.BYTE, 2L * rank + expected.byteSize())) {
            MpiBuffer source = in.slice(rank, input.byteSize()).as(type);
            MpiBuffer target = out.slice(2L * rank, expected.byteSize()).as(type);
            StandIn.behind(source).copyFrom(input);
            call.accept(input, expected);
            call.accept(source, target);
            assertSame(target, expected);
        }
    }

    private static void assertSame(MpiBuffer actual, MpiBuffer expected) {
        assertThat(StandIn.behind(actual).segment().mismatch(expected.segment()))
                .as("the first wrong byte of %d %s", actual.count(), actual.datatype())
                .isEqualTo(-1);
    }

    private static MpiBuffer allocate(Mpi mpi, Vendor vendor, Datatype type, long count) {
        return mpi.allocate(
                type, count, MemoryKind.DEVICE, Device.of(vendor, mpi.world().rank() % 2));
    }

    /** Numbers of similar size, so that the last bits of their sum depend on its order. */
    private static MpiBuffer random(Datatype type, int count, int seed) {
        Random random = new Random(seed);
        ByteBuffer bytes = ByteBuffer.allocate(count * (int) type.byteSize()).order(ByteOrder.nativeOrder());
        while (bytes.hasRemaining()) {
            double value = random.nextGaussian();
            if (type.equals(Datatype.FLOAT16)) {
                bytes.putShort(Float.floatToFloat16((float) value));
            } else if (type.equals(Datatype.BFLOAT16)) {
                bytes.putShort((short) (Float.floatToIntBits((float) value) >>> Short.SIZE));
            } else if (type.equals(Datatype.FLOAT)) {
                bytes.putFloat((float) value);
            } else {
                bytes.putDouble(value);
            }
        }
        return MpiBuffer.of(MemorySegment.ofArray(bytes.array()), type);
    }

    private static List<String> logOf(Runnable job) {
        List<String> log = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("io.jmpi.device");
        logger.setFilter(entry -> !log.add(entry.getMessage()));
        try {
            job.run();
            return log;
        } finally {
            logger.setFilter(null);
        }
    }
}
