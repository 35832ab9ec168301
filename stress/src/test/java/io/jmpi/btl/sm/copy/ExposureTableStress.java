package io.jmpi.btl.sm.copy;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.stress.BlockSupply;
import io.jmpi.sys.Nonce;
import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/**
 * A peer reads the owner's memory and writes 1 to it, while the owner takes that memory back and writes 2 to it. A
 * result has what the peer read, or -1, and what the memory holds in the end.
 */
public final class ExposureTableStress {
    private static final PeerFile PEER = new PeerFile(MemoryFile.create(Nonce.next()));
    private static final int SLOT = 0;
    private static final long SERIAL = 7;

    private ExposureTableStress() {}

    /** The owner withdraws the exposure. */
    @JCStressTest
    @Outcome(id = "-1, 2", expect = ACCEPTABLE, desc = "The access was refused.")
    @Outcome(id = "0, 2", expect = ACCEPTABLE, desc = "The access ended before the owner reused the memory.")
    @Outcome(expect = FORBIDDEN, desc = "The peer touched memory that the owner had taken back.")
    @State
    public static class Withdrawal {
        private final Owner owner = new Owner();
        private final long guard = owner.table.guardOf(PEER.name);

        @Actor
        public void peer(II_Result result) {
            result.r1 = owner.access(guard);
        }

        @Actor
        public void owner() {
            while (!owner.exposure.tryWithdraw()) {
                Thread.onSpinWait();
            }
            owner.memory = 2;
        }

        @Arbiter
        public void memory(II_Result result) {
            result.r2 = owner.memory;
        }
    }

    /** The owner withdraws the exposure while the peer is still taking its guard. */
    @JCStressTest
    @Outcome(id = "-1, 2", expect = ACCEPTABLE, desc = "The access was refused.")
    @Outcome(id = "0, 2", expect = ACCEPTABLE, desc = "The access ended before the owner reused the memory.")
    @Outcome(expect = FORBIDDEN, desc = "The peer touched memory that the owner had taken back.")
    @State
    public static class WithdrawalFromNewPeer {
        private final Owner owner = new Owner();

        @Actor
        public void peer(II_Result result) {
            result.r1 = owner.access(owner.table.guardOf(PEER.name));
        }

        @Actor
        public void owner() {
            while (!owner.exposure.tryWithdraw()) {
                Thread.onSpinWait();
            }
            owner.memory = 2;
        }

        @Arbiter
        public void memory(II_Result result) {
            result.r2 = owner.memory;
        }
    }

    /** The owner bars the peer. */
    @JCStressTest
    @Outcome(id = "-1, 2", expect = ACCEPTABLE, desc = "The access was refused.")
    @Outcome(id = "0, 2", expect = ACCEPTABLE, desc = "The access ended before the owner reused the memory.")
    @Outcome(expect = FORBIDDEN, desc = "The peer touched memory that the owner had taken back.")
    @State
    public static class Barring {
        private final Owner owner = new Owner();
        private final long guard = owner.table.guardOf(PEER.name);

        @Actor
        public void peer(II_Result result) {
            result.r1 = owner.access(guard);
        }

        @Actor
        public void owner() {
            while (!owner.table.tryBar(PEER, owner.killer)) {
                Thread.onSpinWait();
            }
            owner.memory = 2;
        }

        @Arbiter
        public void memory(II_Result result) {
            result.r2 = owner.memory;
        }
    }

    /** The owner bars the peer, and both of them race to take its guard. */
    @JCStressTest
    @Outcome(id = "-1, 2", expect = ACCEPTABLE, desc = "The access was refused.")
    @Outcome(id = "0, 2", expect = ACCEPTABLE, desc = "The access ended before the owner reused the memory.")
    @Outcome(expect = FORBIDDEN, desc = "The peer touched memory that the owner had taken back.")
    @State
    public static class BarringNewPeer {
        private final Owner owner = new Owner();

        @Actor
        public void peer(II_Result result) {
            result.r1 = owner.access(owner.table.guardOf(PEER.name));
        }

        @Actor
        public void owner() {
            while (!owner.table.tryBar(PEER, owner.killer)) {
                Thread.onSpinWait();
            }
            owner.memory = 2;
        }

        @Arbiter
        public void memory(II_Result result) {
            result.r2 = owner.memory;
        }
    }

    private static final class Owner {
        final ExposureTable table = new ExposureTable(BlockSupply.take());
        final StalledPeerKiller killer = new StalledPeerKiller(Duration.ZERO);
        final ExposureTable.Exposure exposure = table.publish(SLOT, SERIAL, (_, _, _) -> PEER, killer);
        int memory;

        int access(long guard) {
            if (!table.enter(guard, SLOT, SERIAL)) {
                return -1;
            }
            int seen = memory;
            memory = 1;
            ExposureTable.leave(guard);
            return seen;
        }
    }
}
