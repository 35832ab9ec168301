package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Test;

class AttachmentTest {
    /** Sockets have no one-sided access, so the target copies for the origin. */
    @Test
    void theTargetServesAccessesToAttachedNativeMemory() {
        Mpi.builder().transport("tcp").runThreads(2, mpi -> {
            Communicator world = mpi.world();
            try (Arena arena = Arena.ofShared();
                    Window window = Window.createDynamic(world)) {
                MpiBuffer own = MpiBuffer.of(arena.allocateFrom(ValueLayout.JAVA_INT, 40 + world.rank()), Datatype.INT);
                long[] offset = {window.attach(own)};
                world.broadcast(MpiBuffer.of(offset), 1);
                int[] seen = new int[1];
                window.fence();
                window.get(MpiBuffer.of(seen), 1, offset[0]);
                window.fence();
                assertThat(seen).containsExactly(41);
            }
        });
    }
}
