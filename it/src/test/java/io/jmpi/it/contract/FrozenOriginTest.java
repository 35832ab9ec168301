package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A process that freezes while it holds a window's lock, almost surely in the middle of a put. */
class FrozenOriginTest {
    private static final int BYTES = 32 << 20;

    @Test
    void itsLockPassesOnOnlyOnceItCanWriteNoMore() {
        Network network = new Network("impatient", "sm", Map.of("failure.seconds", "5"));
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running target = network.worker(rendezvous, "256m", FrozenOriginTest.class, "0");
                Jmpirun.Running origin = network.worker(rendezvous, "256m", FrozenOriginTest.class, "1")) {
            origin.awaitLines("under way", 1);
            origin.signal("STOP");
            target.awaitLines("cleared", 1);
            // This fails if the target has had to kill the origin.
            var _ = Jmpirun.command(
                            "sh", "-c", "kill -s CONT " + origin.process().pid())
                    .run();

            assertThat(target.await().assertSuccess().lines()).endsWith("first byte written later: -1", "lost rank 1");
        }
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]));
                Window window = Window.allocate(mpi.world(), Datatype.BYTE, BYTES)) {
            long[] pid = {ProcessHandle.current().pid()};
            if (mpi.world().rank() == 1) {
                window.lock(0);
                mpi.world().send(MpiBuffer.of(pid), 0, 0);
                putUntilRefused(window, Payloads.of(BYTES, 1));
            }
            mpi.world().recv(MpiBuffer.of(pid), 1, 0);
            window.lock(0);
            MemorySegment memory = window.buffer().segment().fill((byte) 0);
            System.out.println("cleared");
            ProcessHandle.of(pid[0]).ifPresent(origin -> origin.onExit().join());
            System.out.println("first byte written later: " + memory.mismatch(MemorySegment.ofArray(new byte[BYTES])));
        } catch (PeerFailedException e) {
            System.out.println("lost rank " + e.rank());
        }
    }

    private static void putUntilRefused(Window window, MpiBuffer source) {
        for (long round = 0; ; round++) {
            window.put(source, 0, 0);
            window.flush(0);
            if (round == 2) {
                System.out.println("under way");
            }
        }
    }
}
