package io.jmpi.it.contract;

import static io.jmpi.it.contract.Payloads.LARGE;
import static io.jmpi.it.contract.Payloads.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Request;
import io.jmpi.Status;
import io.jmpi.TruncatedException;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The bytes that arrive are the bytes that were sent, and nothing beside them changes. */
@OnEveryNetwork
record PayloadTest(Network network) {
    private static final int GUARD = 67;

    /** Each length at which some layer changes its method. */
    private static final int[] THRESHOLDS = {
        1, // empty
        8, // the least that is copied as two words
        16, // and the most
        24, // the inject limit of tcp 1.17, less headers
        32, // one cache line of a ring
        88, // the inject limit of tcp 2.6
        256, // the cramped eager limit
        1008, // one fragment of a cramped ring
        2 << 10, // the least that the C library copies
        4056, // the inject limit of shm
        4 << 10, // the least that is copied directly
        16 << 10, // a fragment of a short stream
        16424, // one fragment on a fabric
        32 << 10, // the eager limit, a fragment of a long stream, and the least that both sides copy
        256 << 10, // a ring, and one staged chunk
        1 << 20, // all the chunks that one receive may have under way
        4 << 20, // one step of a direct copy
        8 << 20 // the same for each half
    };

    private static int[] sizes() {
        return IntStream.of(THRESHOLDS)
                .flatMap(size -> IntStream.of(size - 1, size, size + 1))
                .toArray();
    }

    @Test
    void blockingCallsCarryEverySizeBetweenEveryKind() {
        forEachCase((world, buffer, seed) -> {
            if (world.rank() == 0) {
                world.send(buffer, 1, seed);
            } else {
                checkStatus(world.recv(buffer, 0, seed), seed, buffer);
            }
        });
    }

    @Test
    void nonblockingCallsCarryEverySizeToAReceiveThatComesLate() {
        forEachCase((world, buffer, seed) -> {
            if (world.rank() == 0) {
                world.isend(buffer, 1, seed).await();
            } else {
                checkStatus(world.probe(0, seed), seed, buffer);
                checkStatus(world.irecv(buffer, 0, seed).await(), seed, buffer);
            }
        });
    }

    @Test
    void synchronousSendsCarryEverySizeToAReceiveThatWaits() {
        forEachCase((world, buffer, seed) -> {
            if (world.rank() == 0) {
                Payloads.awaitNudge(world, 1);
                world.ssend(buffer, 1, seed);
            } else {
                Request request = world.irecv(buffer, 0, seed);
                Payloads.nudge(world, 0);
                checkStatus(request.await(), seed, buffer);
            }
        });
    }

    @Test
    void aRankCanSendToItself() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            for (int size : sizes()) {
                MpiBuffer in = Payloads.empty(size);
                world.sendRecv(Payloads.of(size, size), world.rank(), 1, in, world.rank(), 1);
                Payloads.check(in, size);
            }
            MpiBuffer in = Payloads.empty(SMALL);
            world.send(Payloads.of(SMALL, 5), world.rank(), 2);
            assertThat(world.recv(in, Communicator.ANY_SOURCE, 2).source()).isEqualTo(world.rank());
            Payloads.check(in, 5);
        });
    }

    @Test
    void aRingOfLargeSendRecvsDoesNotDeadlock() {
        network.run(3, mpi -> {
            Communicator world = mpi.world();
            int left = (world.rank() + 2) % 3;
            MpiBuffer in = Payloads.empty(LARGE);
            world.sendRecv(Payloads.of(LARGE, world.rank()), (world.rank() + 1) % 3, 0, in, left, 0);
            Payloads.check(in, left);
        });
    }

    @Test
    void manyLargeMessagesCrossAtOnce() {
        int size = 300_000;
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            List<Request> requests = new ArrayList<>();
            List<Kind.Owned> owned = new ArrayList<>();
            for (int i = 0; i < 48; i++) {
                owned.add(Kind.values()[i % 6].allocate(mpi, size));
                requests.add(world.isend(Payloads.fill(owned.getLast().buffer(), i), 1 - world.rank(), 0));
                owned.add(Kind.values()[i / 8].allocate(mpi, size));
                requests.add(world.irecv(owned.getLast().buffer(), 1 - world.rank(), 0));
            }
            Request.awaitAll(requests);
            for (int i = 0; i < 48; i++) {
                Payloads.check(owned.get(2 * i + 1).buffer(), i);
            }
            owned.forEach(Kind.Owned::close);
        });
    }

    @Test
    void aLongMessageIsTruncatedAndTheNextArrives() {
        int[][] cases = {{SMALL, 0}, {SMALL, 8}, {8192, 4096}, {LARGE, 0}, {LARGE, 8}, {LARGE, LARGE - 8}};
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            for (Kind kind : Kind.values()) {
                for (int[] sizes : cases) {
                    try (Kind.Owned owned = kind.allocate(mpi, sizes[0])) {
                        truncate(world, owned.buffer(), sizes[1]);
                    }
                }
            }
        });
    }

    @Test
    void aShortMessageFillsOnlyTheStartOfItsBuffer() {
        network.run(mpi -> mpi.world().send(MpiBuffer.of(new int[] {4, 5}), 1, 0), mpi -> {
            int[] in = {9, 9, 9};
            assertThat(mpi.world().recv(MpiBuffer.of(in), 0, 0).count()).isEqualTo(2);
            assertThat(in).containsExactly(4, 5, 9);
        });
    }

    @Test
    void typesAreCheckedAndBytesFitAll() {
        network.run(
                mpi -> {
                    mpi.world().send(MpiBuffer.of(new float[] {1, 2}), 1, 0);
                    mpi.world().send(MpiBuffer.of(new float[] {1, 2}), 1, 0);
                    mpi.world()
                            .send(
                                    MpiBuffer.of(FloatBuffer.wrap(new float[] {1, 2, 3}, 1, 2)
                                            .asReadOnlyBuffer()),
                                    1,
                                    0);
                    mpi.world().send(MpiBuffer.of(new boolean[] {true, false, true}), 1, 0);
                },
                mpi -> {
                    Communicator world = mpi.world();
                    assertThat(world.probe(0, 0).datatype()).isEqualTo(Datatype.FLOAT);
                    assertThatThrownBy(() -> world.recv(MpiBuffer.of(new double[1]), 0, 0))
                            .isExactlyInstanceOf(MpiException.class)
                            .hasMessageContainingAll("2 FLOAT", "DOUBLE");
                    assertThat(world.recv(Payloads.empty(8), 0, 0).count()).isEqualTo(8);
                    float[] floats = new float[2];
                    world.recv(MpiBuffer.of(floats), 0, 0);
                    assertThat(floats).containsExactly(2, 3);
                    boolean[] flags = new boolean[3];
                    world.recv(MpiBuffer.of(flags), 0, 0);
                    assertThat(flags).containsExactly(true, false, true);
                });
    }

    private static void truncate(Communicator world, MpiBuffer buffer, int room) {
        if (world.rank() == 0) {
            world.ssend(Payloads.fill(buffer, 1), 1, 0);
            world.send(buffer, 1, 0);
            world.send(Payloads.fill(buffer, 2), 1, 0);
            return;
        }
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> world.recv(buffer.slice(0, room), 0, 0))
                    .isInstanceOf(TruncatedException.class)
                    .hasMessageContainingAll("got " + buffer.count() + " BYTE", "room for " + room + " BYTE");
            Payloads.check(buffer.slice(0, room), 1);
            Payloads.checkZero(buffer.slice(room, buffer.count() - room));
        }
        world.recv(buffer, 0, 0);
        Payloads.check(buffer, 2);
    }

    private static void checkStatus(Status status, int tag, MpiBuffer buffer) {
        assertThat(new long[] {status.source(), status.tag(), status.count()}).containsExactly(0, tag, buffer.count());
    }

    private interface Transfer {
        void run(Communicator world, MpiBuffer buffer, int seed);
    }

    private void forEachCase(Transfer transfer) {
        network.run(2, mpi -> {
            int pair = 0;
            for (Kind from : Kind.values()) {
                for (Kind to : Kind.values()) {
                    transferSizes(mpi, mpi.world().rank() == 0 ? from : to, pair++, transfer);
                }
            }
        });
    }

    /** The short run deals the larger sizes out among the pairs of kinds. */
    private static void transferSizes(Mpi mpi, Kind kind, int pair, Transfer transfer) {
        int[] sizes = sizes();
        try (Kind.Owned owned = kind.allocate(mpi, sizes[sizes.length - 1] + 2 * GUARD)) {
            for (int i = 0; i < sizes.length; i++) {
                if (sizes[i] > 64 << 10 && !Network.FULL && (pair + i) % 5 != 0) {
                    continue;
                }
                int seed = pair * sizes.length + i;
                MpiBuffer buffer = owned.buffer().slice(GUARD, sizes[i]);
                if (mpi.world().rank() == 0) {
                    Payloads.fill(buffer, seed);
                }
                transfer.run(mpi.world(), buffer, seed);
                Payloads.check(buffer, seed);
                Payloads.checkZero(owned.buffer().slice(0, GUARD));
                Payloads.checkZero(owned.buffer().slice(GUARD + sizes[i], GUARD));
                // The sender's buffer is its own again, so this must not reach the receiver.
                buffer.segment().fill((byte) 0);
            }
        }
    }
}
