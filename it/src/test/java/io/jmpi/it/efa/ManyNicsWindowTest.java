package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Payloads;
import org.junit.jupiter.api.Test;

/** Each of a rank's NICs adds an address and a key to what the ranks exchange for a window. */
class ManyNicsWindowTest {
    private static final int BYTES = 4 << 20;

    @Test
    void ranksThatHaveAllTheNicsOfAP5MakeWindows() {
        Jmpirun job = Jmpirun.java("-XX:TieredStopAtLevel=1", "-Djmpi.simulated.hosts=2")
                .program(ManyNicsWindowTest.class);

        assertThat(SimulatedP5.newest().withoutGpus(job).run().assertSuccess().lines())
                .containsExactly("32 NICs", "32 NICs");
    }

    public static void main(String[] args) {
        Mpi.builder().runThreads(2, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.allocate(world, Datatype.BYTE, BYTES)) {
                putAndGet(window, 1 - world.rank(), 0);
            }
            try (Window window = Window.createDynamic(world)) {
                long[] own = {window.attach(mpi.allocate(Datatype.BYTE, BYTES))};
                long[] peers = new long[1];
                world.sendRecv(MpiBuffer.of(own), 1 - world.rank(), 0, MpiBuffer.of(peers), 1 - world.rank(), 0);
                putAndGet(window, 1 - world.rank(), peers[0]);
            }
            System.out.println(SimulatedP5.ofThisProcess().openNics().size() + " NICs");
            world.barrier();
        });
    }

    private static void putAndGet(Window window, int peer, long offset) {
        MpiBuffer in = Payloads.empty(BYTES);
        window.fence();
        window.put(Payloads.of(BYTES, peer), peer, offset);
        window.fence();
        window.get(in, peer, offset);
        window.fence();
        Payloads.check(in, peer);
    }
}
