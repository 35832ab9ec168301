package io.jmpi.it.device.nccl;

import static io.jmpi.it.device.nccl.NcclStandIn.COUNT;
import static io.jmpi.it.device.nccl.NcclStandIn.check;
import static io.jmpi.it.device.nccl.NcclStandIn.fill;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.nccl.NcclStandIn.Count;
import io.jmpi.it.device.nccl.NcclStandIn.Outcome;
import io.jmpi.train.GradientSynchronizer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Which calls go to NCCL or RCCL, in which order, and that they give what they give on host memory. */
class NcclCollectivesTest {
    private static final String BOTH = "io.jmpi.it.device.nccl.NcclStandIn#all";
    private static final NcclStandIn CUDA = new NcclStandIn(Vendor.CUDA);

    /** A call on one buffer of ints, which has two blocks of {@link NcclStandIn#COUNT} for each rank. */
    private interface Call extends BiConsumer<Communicator, MpiBuffer> {}

    private static final List<Call> IN_NCCL = List.of(
            (team, all) -> team.allReduce(block(all, 1), Op.SUM),
            (team, all) -> team.allReduce(block(all, 1), block(all, 2), Op.MAX),
            (team, all) -> team.reduce(block(all, 1), team.rank() == 1 ? block(all, 3) : null, Op.SUM, 1),
            (team, all) -> team.reduce(block(all, 1), block(all, 1), Op.MIN, 0),
            (team, all) -> team.reduceScatter(upperHalf(all), block(all, 1), Op.SUM),
            (team, all) -> team.reduceScatter(upperHalf(all), block(upperHalf(all), team.rank()), Op.SUM),
            (team, all) -> team.allGather(block(all, 1), upperHalf(all)),
            (team, all) -> team.allGather(block(upperHalf(all), team.rank()), upperHalf(all)),
            (team, all) -> team.broadcast(block(all, 1), 1),
            (team, all) -> team.broadcast(team.rank() == 0 ? all.as(Datatype.BYTE) : all, 0),
            (team, all) -> team.allToAll(all.slice(0, all.count() / 2), upperHalf(all)),
            (team, all) -> team.iallGather(block(all, 0), upperHalf(all)).await());

    private static final List<Call> NOT_IN_NCCL = List.of(
            (team, all) -> team.allReduce(all.slice(0, 16 << 10), Op.SUM),
            (team, all) -> team.allReduce(all, Op.BXOR),
            (team, all) -> team.allReduce(all.as(Datatype.BYTE).as(Datatype.SHORT), Op.SUM),
            (team, all) -> team.scan(block(all, 0), block(all, 1), Op.SUM),
            (team, all) -> team.allToAll(all, all),
            (team, all) -> team.reduceScatter(upperHalf(all), block(upperHalf(all), 0), Op.SUM),
            (team, all) -> team.allReduce(
                    all.as(Datatype.BYTE).slice(team.rank(), 4L * COUNT).as(Datatype.INT), Op.SUM),
            (team, all) -> team.broadcast(
                    team.rank() == 0 ? block(all, 0) : all.as(Datatype.vector(COUNT, 1, 2, Datatype.INT), 0, 1), 0));

    @ParameterizedTest
    @CsvSource({"CUDA, 2, DEVICE, sm", "CUDA, 3, UNIFIED, tcp", "ROCM, 3, DEVICE, sm"})
    void everyCollectiveThatTheLibraryHasGoesThere(Vendor vendor, int size, MemoryKind kind, String transport) {
        NcclStandIn nccl = new NcclStandIn(vendor);
        Outcome outcome = nccl.run(size, Map.of("transport", transport), mpi -> {
            MpiBuffer all = mpi.allocate(Datatype.INT, 2L * size * COUNT, kind, nccl.deviceOf(mpi));
            IN_NCCL.forEach(call -> compareWithHost(mpi.world(), all, call));
        });
        assertThat(outcome).isEqualTo(new Outcome(IN_NCCL.size(), List.of()));
    }

    @Test
    void otherCallsGoToTheNextComponent() {
        Outcome outcome = CUDA.run(2, mpi -> {
            MpiBuffer all = CUDA.allocate(mpi, Datatype.INT, 4L * COUNT);
            NOT_IN_NCCL.forEach(call -> compareWithHost(mpi.world(), all, call));
            MpiBuffer floats = CUDA.floats(mpi, mpi.world().rank() == 0 ? 1 : Float.NaN);
            mpi.world().allReduce(floats, Op.MAX);
            check(floats, Float.NaN);
        });
        assertThat(outcome).isEqualTo(new Outcome(0, List.of()));
    }

    @Test
    void everyTypeAndOperatorIsPassedOn() {
        List<Datatype> integers =
                List.of(Datatype.BYTE, Datatype.UINT8, Datatype.INT, Datatype.UINT32, Datatype.LONG, Datatype.UINT64);
        List<Datatype> floats = List.of(Datatype.FLOAT, Datatype.DOUBLE, Datatype.FLOAT16, Datatype.BFLOAT16);
        Outcome outcome = CUDA.run(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer bytes = CUDA.allocate(mpi, Datatype.BYTE, 72 << 10);
            for (Datatype type : integers) {
                for (Op op : List.of(Op.SUM, Op.PROD, Op.MIN, Op.MAX)) {
                    compareWithHost(world, bytes.as(type), (team, all) -> team.allReduce(all, op));
                }
            }
            for (Datatype type : floats) {
                for (Op op : List.of(Op.SUM, Op.PROD, Op.AVG)) {
                    MpiBuffer host = smallNumbers(mpi.allocate(type, bytes.byteSize() / type.byteSize()), world.rank());
                    compare(world, host, bytes.as(type), (team, all) -> team.allReduce(all, op));
                }
            }
        });
        assertThat(outcome.operations()).isEqualTo(4 * integers.size() + 3 * floats.size());
    }

    @ParameterizedTest
    @CsvSource({
        "coll.reproducible, true, 2",
        "coll.algorithms, allReduce:ring, 1",
        "coll.check, true, 3",
        "coll.sm, false, 3",
        "coll.device, jmpi, 0"
    })
    void settingsKeepTheirMeaning(String setting, String value, int operations) {
        Outcome outcome = CUDA.run(2, Map.of(setting, value), mpi -> {
            CUDA.sum(mpi, mpi.world());
            MpiBuffer ints = CUDA.allocate(mpi, Datatype.INT, COUNT);
            compareWithHost(mpi.world(), ints, (team, all) -> team.allReduce(all, Op.SUM));
            compareWithHost(mpi.world(), ints, (team, all) -> team.broadcast(all, 0));
        });
        assertThat(outcome.operations()).isEqualTo(operations);
    }

    @Test
    void ranksMayPassDifferentKindsOfMemory() {
        Outcome outcome = CUDA.run(2, mpi -> {
            List<Function<Integer, MpiBuffer>> others = List.of(
                    count -> MpiBuffer.of(new float[count]),
                    count -> mpi.allocate(Datatype.FLOAT, count, MemoryKind.PINNED, CUDA.deviceOf(mpi)),
                    count -> mpi.allocate(Datatype.FLOAT, count, MemoryKind.DEVICE, Device.of(Vendor.LEVEL_ZERO, 1)),
                    count -> mpi.allocate(Datatype.FLOAT, count, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 0)));
            MpiBuffer own = CUDA.floats(mpi, 0);
            for (Function<Integer, MpiBuffer> other : others) {
                NcclStandIn.sum(mpi.world(), own);
                NcclStandIn.sum(mpi.world(), mpi.world().rank() == 0 ? own : other.apply(COUNT));
            }
        });
        assertThat(outcome.operations()).isEqualTo(4);
        assertThat(outcome.warnings())
                .singleElement()
                .asString()
                .contains("lies on CUDA device 0", "to CUDA device 1", "a communicator for each GPU");
    }

    @Test
    void ranksMayHaveGpusOfDifferentVendors() {
        NcclStandIn rocm = new NcclStandIn(Vendor.ROCM);
        long inRccl = rocm.count(Count.OPERATIONS);
        Outcome outcome = CUDA.run(2, mpi -> (mpi.world().rank() == 0 ? CUDA : rocm).sum(mpi, mpi.world()));
        assertThat(outcome).isEqualTo(new Outcome(0, List.of()));
        assertThat(rocm.count(Count.OPERATIONS)).isEqualTo(inRccl);
    }

    /** The stand-in refuses a second communicator's operation on a GPU, and operations that differ between ranks. */
    @ParameterizedTest
    @MethodSource(BOTH)
    void ranksMayStartTheCallsOfSeveralCommunicatorsInAnyOrder(NcclStandIn nccl) {
        int each = 20;
        Outcome outcome = nccl.run(3, mpi -> {
            List<Communicator> teams =
                    List.of(mpi.world(), mpi.world().dup(), mpi.world().dup());
            List<Request> requests = new ArrayList<>();
            List<Runnable> checks = new ArrayList<>();
            for (int turn = 0; turn < teams.size(); turn++) {
                int index = (turn + mpi.world().rank()) % teams.size();
                for (int call = 0; call < each; call++) {
                    int value = 100 * index + call;
                    MpiBuffer buffer = fill(nccl.allocate(mpi, Datatype.FLOAT, COUNT + call), value);
                    requests.add(teams.get(index).iallReduce(buffer, Op.SUM));
                    checks.add(() -> check(buffer, 3 * value));
                }
            }
            Request.awaitAll(requests);
            checks.forEach(Runnable::run);
        });
        assertThat(outcome.operations()).isEqualTo(3 * each);
    }

    /** Rank 0 is ready for the first call first, and rank 1 for the second. */
    @ParameterizedTest
    @MethodSource(BOTH)
    void aCallFollowsItsStreamAndALaterCallMayOvertakeIt(NcclStandIn nccl) {
        Outcome outcome = nccl.run(2, mpi -> {
            int rank = mpi.world().rank();
            mpi.world().barrier(); // nothing can overtake the call that makes the shared segment
            MpiBuffer first = nccl.floats(mpi, 0);
            long stream = StandIn.call("stand_in_stream", rank);
            if (rank == 1) {
                StandIn.call("stand_in_queue_fill", stream, first.address(), first.byteSize(), 0x40);
            }
            Request request = mpi.world().iallReduce(first.withStream(stream), Op.SUM);
            NcclStandIn.sum(mpi.world(), nccl.allocate(mpi, Datatype.FLOAT, 2 * COUNT));
            if (rank == 1) {
                assertThat(request.test()).isFalse();
                StandIn.call("stand_in_run", stream);
            }
            request.await();
            check(first, Float.intBitsToFloat(0x40404040));
        });
        assertThat(outcome.operations()).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void theSynchronizerAveragesThere(NcclStandIn nccl) {
        Outcome outcome = nccl.run(2, mpi -> {
            List<MpiBuffer> gradients = List.of(fill(
                    nccl.allocate(mpi, Datatype.FLOAT, 1 << 20), mpi.world().rank()));
            try (GradientSynchronizer synchronizer =
                    GradientSynchronizer.builder(mpi, mpi.world()).build(gradients)) {
                synchronizer.average(gradients);
            }
            check(gradients.getFirst(), 0.5f);
        });
        assertThat(outcome.operations()).isPositive();
    }

    @Test
    void aCallThatAPeerHasYetToMakeDoesNotHoldTheGpu() {
        Outcome outcome = CUDA.run(2, mpi -> {
            Communicator other = mpi.world().dup();
            MpiBuffer buffer = CUDA.floats(mpi, 2);
            Request early = mpi.world().rank() == 0 ? other.iallReduce(buffer, Op.SUM) : null;
            CUDA.sum(mpi, mpi.world());
            (early == null ? other.iallReduce(buffer, Op.SUM) : early).await();
            check(buffer, 4);
        });
        assertThat(outcome.operations()).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void virtualThreadsMayCallAtTheSameTime(NcclStandIn nccl) {
        Outcome outcome = nccl.run(2, mpi -> {
            List<FutureTask<Void>> loops = new ArrayList<>();
            for (int thread = 0; thread < 3; thread++) {
                Communicator team = mpi.world().dup();
                MpiBuffer buffer = nccl.floats(mpi, 0);
                loops.add(new FutureTask<>(() -> {
                    for (int call = 0; call < 10; call++) {
                        NcclStandIn.sum(team, buffer);
                    }
                    return null;
                }));
                Thread.startVirtualThread(loops.getLast());
            }
            for (FutureTask<Void> loop : loops) {
                loop.get();
            }
        });
        assertThat(outcome.operations()).isEqualTo(30);
    }

    @Test
    void aPersistentRequestGoesThereEachTime() {
        Outcome outcome = CUDA.run(2, mpi -> {
            MpiBuffer buffer = CUDA.floats(mpi, 1);
            PersistentRequest doubling = mpi.world().allReduceInit(buffer, Op.SUM);
            for (int step = 0; step < 3; step++) {
                doubling.start().await();
            }
            check(buffer, 8);
        });
        assertThat(outcome.operations()).isEqualTo(3);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void anOperationFollowsTheProgramsCopy(NcclStandIn nccl) {
        Outcome outcome = nccl.run(2, mpi -> {
            MpiBuffer buffer = nccl.floats(mpi, 0);
            StandIn.call("stand_in_default_copy", buffer.address(), buffer.byteSize(), 0x40);
            mpi.world().allReduce(buffer, Op.SUM);
            check(buffer, 2 * Float.intBitsToFloat(0x40404040));
        });
        assertThat(outcome.operations()).isEqualTo(1);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void closingACommunicatorFreesItsCounterpartAndItsStream(NcclStandIn nccl) {
        Mpi.RankBody body = mpi -> {
            try (Communicator team = mpi.world().dup()) {
                nccl.sum(mpi, team);
                assertThat(nccl.count(Count.COMMUNICATORS)).isPositive();
            }
            nccl.awaitCount(Count.COMMUNICATORS, 0);
        };
        nccl.run(2, body);
        long streams = StandIn.call("stand_in_streams");
        nccl.run(2, body);
        assertThat(StandIn.call("stand_in_streams")).isEqualTo(streams);
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("jmpi-nccl"));
    }

    private static MpiBuffer block(MpiBuffer all, int index) {
        return all.slice((long) index * COUNT, COUNT);
    }

    private static MpiBuffer upperHalf(MpiBuffer all) {
        return all.slice(all.count() / 2, all.count() / 2);
    }

    private static void compareWithHost(Communicator team, MpiBuffer onDevice, Call call) {
        MpiBuffer host = MpiBuffer.of(MemorySegment.ofArray(new byte[(int) onDevice.byteSize()]), Datatype.BYTE);
        compare(team, Payloads.fill(host, team.rank()).as(onDevice.datatype()), onDevice, call);
    }

    private static void compare(Communicator team, MpiBuffer host, MpiBuffer onDevice, Call call) {
        MemorySegment behind = StandIn.behind(onDevice).segment().copyFrom(host.segment());
        call.accept(team, host);
        call.accept(team, onDevice);
        assertThat(behind.mismatch(host.segment()))
                .as("the first wrong byte of " + onDevice)
                .isEqualTo(-1);
    }

    /** Their sums, products and averages over two ranks are exact in every type. */
    private static MpiBuffer smallNumbers(MpiBuffer buffer, int rank) {
        MemorySegment segment = buffer.segment();
        Datatype type = buffer.datatype();
        for (int i = 0; i < buffer.count(); i++) {
            float value = (i + 3 * rank) % 7 + 1;
            if (type.equals(Datatype.FLOAT)) {
                segment.setAtIndex(JAVA_FLOAT_UNALIGNED, i, value);
            } else if (type.equals(Datatype.DOUBLE)) {
                segment.setAtIndex(JAVA_DOUBLE_UNALIGNED, i, value);
            } else {
                short bfloat16 = (short) (Float.floatToRawIntBits(value) >> Short.SIZE);
                segment.setAtIndex(
                        JAVA_SHORT_UNALIGNED,
                        i,
                        type.equals(Datatype.FLOAT16) ? Float.floatToFloat16(value) : bfloat16);
            }
        }
        return buffer;
    }
}
