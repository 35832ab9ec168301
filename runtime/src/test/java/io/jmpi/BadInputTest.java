package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Misuse is refused before anything is sent, with the value and the limit. */
class BadInputTest {
    private final MpiBuffer ints = MpiBuffer.of(new int[4]);

    @Test
    void aRefusedCallSendsNothingAndSpoilsNothing() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int peer = 1 - world.rank();
            MpiBuffer readOnly = MpiBuffer.of(ByteBuffer.allocate(4).asReadOnlyBuffer());
            refused(() -> world.send(ints, 2, 0), "destination 2", "0 to 1");
            refused(() -> world.isend(ints, Communicator.ANY_SOURCE, 0), "destination -1");
            refused(() -> world.sendInit(ints, peer, Communicator.ANY_TAG), "tag -1", "0 to 2147483647");
            refused(() -> world.recv(ints, -7, 0), "source -7", "0 to 1");
            refused(() -> world.iprobe(peer, -2), "tag -2", "ANY_TAG");
            refused(() -> world.irecv(readOnly, peer, 0), "read-only");
            refused(() -> world.sendRecv(ints, peer, 0, readOnly, peer, 0), "read-only");
            refused(() -> world.sendRecv(ints, peer, 0, ints.slice(3, 1), peer, 0), "overlap");
            refused(() -> world.send(ints, peer, 0, Duration.ofSeconds(-1)), "negative");
            refused(() -> world.broadcast(ints, 2), "root 2", "0 to 1");
            refused(() -> world.allReduce(ints, MpiBuffer.of(new int[5]), Op.SUM), "4 INT", "5 INT");
            refused(() -> world.allReduce(ints, MpiBuffer.of(new float[4]), Op.SUM), "4 INT", "4 FLOAT");
            refused(() -> world.allReduce(MpiBuffer.of(new float[1]), Op.BAND), "BAND", "FLOAT");
            refused(() -> world.allReduce(ints.slice(0, 2), ints.slice(1, 2), Op.SUM), "overlap");
            refused(() -> mpi.allocate(Datatype.INT, -1), "-1");
            refused(() -> mpi.allocate(Datatype.INT, 1L << 62), Long.toString(1L << 62));
            refused(() -> mpi.allocate(Datatype.BYTE, 1L << 50), "this host has only");
            refused(() -> mpi.transportTo(2), "rank 2");

            world.barrier();
            assertThat(world.iprobe(Communicator.ANY_SOURCE, Communicator.ANY_TAG))
                    .isEmpty();
        });
    }

    @Test
    void aClosedMpiRefusesCalls() {
        Mpi mpi = Mpi.init();
        MpiBuffer allocated = mpi.allocate(Datatype.INT, 1);
        assertThat(mpi.world().size()).isEqualTo(1);
        mpi.close();
        mpi.close();
        assertThatIllegalStateException().isThrownBy(() -> mpi.world().send(ints, 0, 0));
        assertThatIllegalStateException().isThrownBy(() -> mpi.world().barrier());
        assertThatIllegalStateException().isThrownBy(() -> mpi.allocate(Datatype.INT, 1));
        assertThat(allocated.segment().scope().isAlive()).isFalse();
    }

    @Test
    void aJobNeedsRanksAndKnownSettings() {
        refused(() -> Mpi.runThreads(0, _ -> {}), "0 ranks");
        refused(() -> Mpi.builder().transport("carrier-pigeon").init(), "carrier-pigeon", "sm, ofi");
    }

    @Test
    void aTransportThatWasNamedIsNeverReplaced() {
        for (String transports : new String[] {"ofi", "sm,ofi"}) {
            Mpi.Builder builder = Mpi.builder().transport(transports).set("libfabric", "/absent/libfabric.so");
            assertThatThrownBy(() -> builder.runThreads(2, _ -> {}))
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("/absent/libfabric.so");
        }
        Mpi.builder()
                .set("libfabric", "/absent/libfabric.so")
                .runThreads(
                        2,
                        mpi -> assertThat(mpi.transportTo(1 - mpi.world().rank()))
                                .isEqualTo("sm"));
    }

    private static void refused(ThrowingCallable call, String... words) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(words);
    }

    @Test
    void collectivesCheckTheirBlocksBeforeTheySend() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer six = MpiBuffer.of(new int[6]);
            MpiBuffer two = MpiBuffer.of(new int[2]);
            MpiBuffer four = MpiBuffer.of(new int[4]);
            Map<String, Runnable> calls = Map.of(
                    "2 times as long", () -> world.allGather(two, six),
                    "this rank's slice of the larger", () -> world.allGather(four.slice(1, 2), four),
                    "into 2 equal blocks", () -> world.allToAll(six.slice(0, 3), six.slice(3, 3)),
                    "was given null", () -> world.reduce(two, null, Op.SUM, world.rank()),
                    "one for each of the 2 ranks", () -> world.allGatherv(two, List.of(two)),
                    "check the offsets and counts",
                            () -> world.allGatherv(two, six.slices(new long[] {3, 2}, new long[] {2, 2})),
                    "add up to the input", () -> world.reduceScatter(six, two, new long[] {2, 2}, Op.SUM),
                    "MINLOC is not defined on INT", () -> world.scan(two, two, Op.MINLOC));

            calls.forEach((cure, call) ->
                    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cure));
            world.barrier();
        });
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        Mpi.builder().set("coll.algorithms", "gather:ring").init())
                .withMessageContaining("give one of [binomial, direct, striped]");
    }
}
