package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Ranks as real processes, on ordinary hosts and on hosts as containers restrict them. */
class RestrictedHostTest {
    /** The paths of sm differ most between threads and processes, so the short run keeps them all. */
    static Stream<Network> networks() {
        return Network.all().stream()
                .filter(network -> Network.FULL
                        || network.transport().equals("sm")
                        || Network.sampled().contains(network));
    }

    @ParameterizedTest
    @MethodSource("networks")
    void processesExchangeEveryKindOfMemory(Network network) {
        Jmpirun job = Jmpirun.of("-n", "3").args(network.options()).program(RestrictedHostTest.class);
        assertThat(job.run().assertSuccess().lines()).hasSize(3).containsOnly(network.transport());
    }

    @Test
    void eightRanksNeedNeitherRoomInDevShmNorCrossProcessCopiesNorPrivileges(@TempDir Path directory) {
        String refuseCma = directory.resolve("refuse-cma").toString();
        String source = Jmpirun.ROOT.resolve("it/src/test/c/refuse-cma.c").toString();
        Jmpirun.command("gcc", "-Wall", "-Werror", "-o", refuseCma, source)
                .run()
                .assertSuccess();

        Jmpirun job = Jmpirun.of("-n", "8")
                .program(RestrictedHostTest.class)
                .prefix(refuseCma)
                .prefix("unshare", "--map-user=1000", "--map-group=1000")
                .prefix("unshare", "-rm", "sh", "-c", "mount -t tmpfs -o size=64m none /dev/shm && exec \"$@\"", "sh");
        assertThat(job.run().assertSuccess().lines()).hasSize(8).containsOnly("sm");
        assertThat(Jmpirun.jmpi("info").prefix(refuseCma).run().stdout()).contains("process_vm_readv", "refused");
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            int right = (world.rank() + 1) % world.size();
            int left = (world.rank() + world.size() - 1) % world.size();
            for (Kind from : Kind.values()) {
                for (Kind to : Kind.values()) {
                    // Eight ranks' allocated buffers add up to more than the restricted /dev/shm.
                    int large = from == Kind.ALLOCATED && to == Kind.ALLOCATED ? 16 << 20 : Payloads.LARGE;
                    for (int size : new int[] {Payloads.SMALL, 40_000, large}) {
                        try (Kind.Owned out = from.allocate(mpi, size);
                                Kind.Owned in = to.allocate(mpi, size)) {
                            world.sendRecv(Payloads.fill(out.buffer(), world.rank()), right, 0, in.buffer(), left, 0);
                            Payloads.check(in.buffer(), left);
                        }
                    }
                }
            }
            for (Kind kind : List.of(Kind.HEAP, Kind.FOREIGN, Kind.ALLOCATED)) {
                accessWindow(mpi, kind);
            }
            System.out.println(mpi.transportTo(right));
        }
    }

    private static void accessWindow(Mpi mpi, Kind kind) {
        int rank = mpi.world().rank();
        int size = mpi.world().size();
        try (Kind.Owned memory = kind.allocate(mpi, 8 + Payloads.LARGE);
                Window window = Window.create(mpi.world(), memory.buffer())) {
            MpiBuffer back = Payloads.empty(Payloads.LARGE);
            long[] sum = {1};
            window.fence();
            window.put(Payloads.of(Payloads.LARGE, rank), (rank + 1) % size, 8);
            for (int i = 0; i < 100; i++) {
                window.accumulate(MpiBuffer.of(sum), 0, 0, Op.SUM);
            }
            window.fence();
            window.get(back, (rank + 2) % size, 8);
            window.get(MpiBuffer.of(sum), 0, 0);
            window.fence();
            Payloads.check(back, (rank + 1) % size);
            assertThat(sum).containsExactly(100L * size);
        }
    }
}
