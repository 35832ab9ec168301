package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RegistrationTest {
    @AutoClose
    private final Mpi mpi = Mpi.init();

    private final Communicator world = mpi.world();

    @Test
    void holdsASharedArenaOpenUntilItsLastRegistrationEnds() {
        Arena arena = Arena.ofShared();
        MpiBuffer first = mpi.register(MpiBuffer.of(arena.allocate(16), Datatype.INT));
        MpiBuffer second = mpi.register(MpiBuffer.of(arena.allocate(16), Datatype.INT));

        first.close();
        assertThatIllegalStateException().isThrownBy(arena::close);
        second.close();
        arena.close();

        assertThatIllegalStateException().isThrownBy(() -> world.send(second, 0, 0));
    }

    @Test
    void outlastsItsCloseWhileARequestIsPending() {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(JAVA_INT, 4);
        MpiBuffer registered = mpi.register(MpiBuffer.of(segment, Datatype.INT).slice(1, 3));
        Request receive = world.irecv(registered.slice(1, 2), 0, 0);

        registered.close();
        assertThatIllegalStateException().isThrownBy(arena::close);
        world.send(MpiBuffer.of(new int[] {7, 8}), 0, 0);
        receive.await();

        assertThat(segment.toArray(JAVA_INT)).containsExactly(0, 0, 7, 8);
        arena.close();
    }

    @Test
    void keepsAnAllocatedBufferAlive() {
        MpiBuffer allocated = mpi.allocate(Datatype.INT, 2);
        MemorySegment segment = allocated.segment();
        MpiBuffer registered = mpi.register(allocated);

        allocated.close();
        registered.copyFrom(MpiBuffer.of(new int[] {1, 2}));
        assertThat(segment.toArray(JAVA_INT)).containsExactly(1, 2);
        registered.close();

        assertThat(segment.scope().isAlive()).isFalse();
    }

    @Test
    void endsWithItsMpi() {
        Arena arena = Arena.ofShared();
        MpiBuffer registered = mpi.register(MpiBuffer.of(arena.allocate(8), Datatype.BYTE));

        mpi.close();
        arena.close();

        assertThatIllegalStateException().isThrownBy(registered::address);
    }

    @Test
    void refusesWhatCannotBeHeld() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> mpi.register(MpiBuffer.of(new byte[1])))
                .withMessageContaining("Java heap");
        MpiBuffer dead;
        try (Arena arena = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            dead = MpiBuffer.of(shared.allocate(1), Datatype.BYTE);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.register(MpiBuffer.of(arena.allocate(1), Datatype.BYTE)))
                    .withMessageContaining("Arena.ofShared");
        }
        assertThatIllegalStateException().isThrownBy(() -> mpi.register(dead));
    }

    @Test
    void aReadOnlyBufferStaysReadOnly() {
        MemorySegment readOnly = Arena.ofAuto().allocate(4).asReadOnly();
        MpiBuffer registered = mpi.register(MpiBuffer.of(readOnly, Datatype.INT));

        assertThatIllegalArgumentException().isThrownBy(() -> world.irecv(registered, 0, 0));
    }
}
