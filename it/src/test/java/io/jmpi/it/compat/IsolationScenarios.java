package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.SIZE;
import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.FutureTask;
import mpi.CartComm;
import mpi.File;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Request;

/** One call's messages, and its failure, must not reach another call. */
final class IsolationScenarios {
    private static final int LARGE = 200_000;

    private IsolationScenarios() {}

    /** The first rank makes its calls in one order, and the others send their messages for them in the opposite one. */
    static void createGroupPairsCallsByTheirCommunicator() throws Exception {
        Intracomm first = WORLD.dup();
        Intracomm second = WORLD.dup();
        if (WORLD.getRank() == 0) {
            WORLD.barrier();
            assertThat(sumInNewGroup(first, 1)).isEqualTo(SIZE);
            assertThat(sumInNewGroup(second, 100)).isEqualTo(100 * SIZE);
        } else {
            FutureTask<Integer> early = new FutureTask<>(() -> sumInNewGroup(second, 100));
            Threads.awaitBlocked(Thread.ofPlatform().start(early));
            WORLD.barrier();
            assertThat(sumInNewGroup(first, 1)).isEqualTo(SIZE);
            assertThat(early.get()).isEqualTo(100 * SIZE);
        }
        first.free();
        second.free();
    }

    static void createGroupTellsRanksThatGiveDifferentGroups() {
        int[] order = WORLD.getRank() == 2 ? new int[] {0, 2, 1} : new int[] {0, 1, 2};
        assertFails(
                MPI.ERR_GROUP,
                "different groups",
                () -> WORLD.createGroup(WORLD.getGroup().incl(order), 0));
    }

    static void createIntercommLeavesTheProgramsMessagesAlone() {
        int rank = WORLD.getRank();
        Intracomm side = WORLD.split(rank == 0 ? 0 : 1, 0);
        int[] in = new int[1];
        Request any = WORLD.iRecv(in, 1, MPI.INT, MPI.ANY_SOURCE, MPI.ANY_TAG);
        Intercomm both = WORLD.createIntercomm(side, 0, rank == 0 ? 1 : 0, 7);
        assertThat(any.test()).isFalse();
        both.barrier();
        WORLD.send(new int[] {5}, 1, MPI.INT, (rank + 1) % SIZE, 7);
        any.waitFor();
        assertThat(in).containsExactly(5);
        both.free();
        side.free();
    }

    static void anInterruptedNeighborCollectiveLetsGoOfItsBuffers() {
        CartComm ring = WORLD.createCart(new int[] {SIZE}, new boolean[] {true}, false);
        int[] out = new int[LARGE];
        int[] in = new int[2 * LARGE];
        out[0] = 1;
        Scenarios.Call exchange = () -> ring.neighborAllGather(out, LARGE, MPI.INT, in, LARGE, MPI.INT);
        if (WORLD.getRank() == 0) {
            Threads.interruptWhenIn("io.jmpi.Request", "awaitAll");
            assertFails(MPI.ERR_OTHER, "interrupted", exchange);
            assertThat(Thread.interrupted()).isTrue();
        }
        WORLD.barrier();
        if (WORLD.getRank() != 0) {
            assertFails(MPI.ERR_OTHER, "revoked", exchange);
        }
        WORLD.barrier();
        if (WORLD.getRank() == 0) {
            assertThat(new int[] {in[0], in[LARGE]}).containsOnly(0);
        }
        ring.free();
    }

    static void aCollectiveThatWasInterruptedBeforeItBeganCanBeMadeAgain() {
        CartComm ring = WORLD.createCart(new int[] {SIZE}, new boolean[] {true}, false);
        File file = new File(WORLD, "/dev/null", MPI.MODE_RDWR);
        List<Scenarios.Call> calls = List.of(
                () -> ring.neighborAllGather(new int[1], 1, MPI.INT, new int[2], 1, MPI.INT),
                () -> WORLD.createGroup(WORLD.getGroup(), 0).free(),
                () -> file.writeAll(new int[1], 1, MPI.INT),
                file::close);
        for (Scenarios.Call call : calls) {
            if (WORLD.getRank() == 1) {
                Thread.currentThread().interrupt();
                assertFails(MPI.ERR_OTHER, "interrupted", call);
                assertThat(Thread.interrupted()).isTrue();
            }
            call.run();
        }
        ring.free();
    }

    static void aCreateGroupThatWasInterruptedHalfwaySpoilsOnlyItsTag() {
        Intracomm parent = WORLD.dup();
        if (WORLD.getRank() == 1) {
            Threads.interruptWhenIn("io.jmpi.Communicator", "mprobe");
            assertFails(MPI.ERR_OTHER, "interrupted", () -> parent.createGroup(parent.getGroup(), 5));
            assertThat(Thread.interrupted()).isTrue();
            assertFails(MPI.ERR_OTHER, "another tag", () -> parent.createGroup(parent.getGroup(), 5));
        }
        WORLD.barrier();
        assertThat(sumInNewGroup(parent, 1)).isEqualTo(SIZE);
        parent.free();
    }

    static void neighborsThatDisagreeOnALengthHearOfIt() {
        CartComm ring = WORLD.createCart(new int[] {SIZE}, new boolean[] {true}, false);
        assertFails(
                MPI.ERR_TRUNCATE,
                "sent 4 bytes",
                () -> ring.neighborAllGather(new int[1], 1, MPI.INT, new int[4], 2, MPI.INT));
        ring.free();
    }

    static void groupsThatDisagreeOnACollectiveHearOfIt() {
        boolean alone = WORLD.getRank() == 0;
        Intracomm side = WORLD.split(alone ? 0 : 1, 0);
        Intercomm both = WORLD.createIntercomm(side, 0, alone ? 1 : 0, 0);
        int[] in = {1};
        int[] out = new int[2];
        assertFails(
                MPI.ERR_NOT_SAME, "allReduce", () -> both.allReduce(in, out, 1, MPI.INT, alone ? MPI.SUM : MPI.MAX));
        assertFails(
                MPI.ERR_NOT_SAME,
                "disagree",
                alone
                        ? () -> both.bcast(in, 1, MPI.INT, MPI.ROOT)
                        : () -> both.scatter(null, 0, MPI.INT, out, 1, MPI.INT, 0));
        both.free();
        side.free();
    }

    static void anInterruptedAcceptLeavesItsPortOpen() {
        if (WORLD.getRank() == 0) {
            String port = Intracomm.openPort();
            Threads.interruptWhenIn("io.jmpi.compat.dpm.Ports", "accept");
            assertFails(MPI.ERR_OTHER, "interrupted", () -> MPI.COMM_SELF.accept(port, 0));
            assertThat(Thread.interrupted()).isTrue();
            WORLD.send(port.toCharArray(), port.length(), MPI.CHAR, 1, 0);
            Intercomm caller = MPI.COMM_SELF.accept(port, 0);
            assertThat(caller.getRemoteSize()).isOne();
            caller.disconnect();
            Intracomm.closePort(port);
        } else if (WORLD.getRank() == 1) {
            char[] port = new char[MPI.MAX_PORT_NAME];
            WORLD.recv(port, port.length, MPI.CHAR, 0, 0);
            MPI.COMM_SELF.connect(new String(port), 0).disconnect();
        }
    }

    private static int sumInNewGroup(Intracomm parent, int value) {
        int[] sum = {value};
        Intracomm made = parent.createGroup(parent.getGroup(), 0);
        made.allReduce(sum, 1, MPI.INT, MPI.SUM);
        made.free();
        return sum[0];
    }
}
