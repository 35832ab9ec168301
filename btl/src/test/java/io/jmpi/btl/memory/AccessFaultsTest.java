package io.jmpi.btl.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** Only the interrupt that the JVM adds to the exception of a closed arena may be cleared. */
class AccessFaultsTest {
    @Test
    void theInterruptThatComesWithAClosedArenaIsClearedOnce() {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(64);
        arena.close();
        IllegalStateException closed = assertThrows(IllegalStateException.class, () -> segment.fill((byte) 1));

        assertThat(keepsInterrupt(closed)).isFalse();
        assertThat(keepsInterrupt(AccessFaults.translate(closed, false))).isTrue();
    }

    @Test
    void anyOtherFailureKeepsTheProgramsInterrupt() {
        InternalError shortened = new InternalError();

        assertThat(keepsInterrupt(shortened)).isTrue();
        assertThat(keepsInterrupt(AccessFaults.translate(shortened, false))).isTrue();
        assertThat(keepsInterrupt(new IllegalStateException("of a user's operator")))
                .isTrue();
    }

    private static boolean keepsInterrupt(Throwable stopped) {
        Thread.currentThread().interrupt();
        var _ = AccessFaults.translate(stopped, false);
        return Thread.interrupted();
    }
}
