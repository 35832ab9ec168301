package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.Window;
import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Sandbox;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ranks of one host that cannot open each other's files through {@code /proc}, as under rootless Apptainer. */
class UserNamespaceTest {
    private static final String PLAIN = "env";
    private static final String AS_ROOT_INSIDE = "unshare --map-root-user";
    private static final String AS_USER_INSIDE = "unshare --map-user=1234 --map-group=1234";

    @Test
    void ranksInAndOutOfNamespacesShareMemory() {
        assertThat(run("shared", PLAIN, AS_ROOT_INSIDE, AS_USER_INSIDE))
                .extracting(Jmpirun.Result::stdout)
                .containsExactly("self sm sm\n", "sm self sm\n", "sm sm self\n");
    }

    @Test
    @Full
    void aSingleRankInANamespaceSharesMemoryWithThoseOutside() {
        assertThat(run("shared", PLAIN, AS_ROOT_INSIDE, PLAIN))
                .extracting(Jmpirun.Result::stdout)
                .containsExactly("self sm sm\n", "sm self sm\n", "sm sm self\n");
    }

    @Test
    void aRankOfAnotherUserTakesTheNetworkInBothDirections() {
        assumeTrue(Sandbox.ROOT, "only root can start another user's rank");
        // The capability lets it read the class path, wherever that lies.
        String anotherUser = "setpriv --reuid=61235 --regid=61235 --clear-groups"
                + " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search";

        List<Jmpirun.Result> ranks = run("apart", PLAIN, anotherUser, AS_ROOT_INSIDE);

        assertThat(ranks)
                .extracting(Jmpirun.Result::stdout)
                .containsExactly("self tcp sm\n", "tcp self tcp\n", "sm tcp self\n");
        assertThat(ranks.getFirst().stderr()).contains("Ranks 0 and 1 are on one host but cannot share memory");
    }

    @Test
    @Full
    void aRankThatSeesItsPeersButIsNotSeenTakesTheNetworkInBothDirections() {
        assumeTrue(Sandbox.ROOT, "only root can make a process namespace without a user namespace");

        assertThat(run("apart", PLAIN, "unshare --pid --fork --kill-child", PLAIN))
                .extracting(Jmpirun.Result::stdout)
                .containsExactly("self tcp sm\n", "tcp self tcp\n", "sm tcp self\n");
    }

    private static List<Jmpirun.Result> run(String expectation, String... wrappers) {
        List<Jmpirun.Running> ranks = new ArrayList<>();
        try (Rendezvous rendezvous = Rendezvous.open(wrappers.length)) {
            for (String wrapper : wrappers) {
                ranks.add(Jmpirun.java("-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
                        .args("-Djmpi.transport=sm,tcp")
                        .program(UserNamespaceTest.class, Integer.toString(ranks.size()), expectation)
                        .env("TICKET", rendezvous.ticket())
                        .prefix(wrapper.split(" "))
                        .start());
            }
            return ranks.stream().map(rank -> rank.await().assertSuccess()).toList();
        } finally {
            ranks.forEach(Jmpirun.Running::close);
        }
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv("TICKET"), Integer.parseInt(args[0]))) {
            Communicator world = mpi.world();
            exchangeMessages(mpi);
            long[] sums = new long[100_000];
            Arrays.fill(sums, world.rank());
            world.allReduce(MpiBuffer.of(sums), Op.SUM);
            assertThat(Arrays.stream(sums).distinct()).containsExactly(3L);
            if (args[1].equals("shared")) {
                shareWindow(world);
            } else {
                assertThatThrownBy(() -> shareWindow(world)).isInstanceOf(MpiException.class);
            }
            System.out.println(
                    IntStream.range(0, world.size()).mapToObj(mpi::transportTo).collect(Collectors.joining(" ")));
        }
    }

    private static void exchangeMessages(Mpi mpi) {
        Communicator world = mpi.world();
        int right = (world.rank() + 1) % world.size();
        int left = (world.rank() + world.size() - 1) % world.size();
        for (Kind from : List.of(Kind.FOREIGN, Kind.ALLOCATED)) {
            for (Kind to : List.of(Kind.FOREIGN, Kind.ALLOCATED)) {
                try (Kind.Owned out = from.allocate(mpi, Payloads.LARGE);
                        Kind.Owned in = to.allocate(mpi, Payloads.LARGE)) {
                    world.sendRecv(Payloads.fill(out.buffer(), world.rank()), right, 0, in.buffer(), left, 0);
                    Payloads.check(in.buffer(), left);
                }
            }
        }
    }

    private static void shareWindow(Communicator world) {
        try (Window window = Window.allocateShared(world, Datatype.LONG, 2)) {
            window.buffer().segment().set(JAVA_LONG, 0, 100 + world.rank());
            window.fence();
            window.accumulate(MpiBuffer.of(new long[] {1}), 0, 1, Op.SUM);
            window.fence();
            for (int rank = 0; rank < world.size(); rank++) {
                assertThat(window.buffer(rank).segment().get(JAVA_LONG, 0)).isEqualTo(100 + rank);
            }
            assertThat(window.buffer(0).segment().getAtIndex(JAVA_LONG, 1)).isEqualTo(world.size());
        }
    }
}
