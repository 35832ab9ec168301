package io.jmpi.btl.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.sys.NonBlocking;
import java.lang.foreign.Arena;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class MappingProbeTest {
    @Test
    void copiesUnderTheLockComeToKnowThatMemoryIsNoFile() {
        AtomicReference<Thread> holder = new AtomicReference<>(Thread.currentThread());
        NonBlocking.Lock lock = thread -> thread.equals(holder.get());
        NonBlocking.watch(lock);
        try (Arena arena = Arena.ofConfined()) {
            MappingProbe probe = new MappingProbe(arena.allocate(4096));
            assertThat(probe.isAnonymous(8)).isFalse();
            assertThat(probe.mustAsk()).isTrue();

            while (!probe.isAnonymous(1 << 20) && !Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(100_000);
            }

            assertThat(probe.mustAsk()).isFalse();
            assertThat(probe.isFile()).isFalse();
        } finally {
            holder.set(null);
            Reference.reachabilityFence(lock);
        }
    }
}
