package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A blocking send to the sender's own rank returns without its receive. */
class SendToSelfTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 1_000, 8_193, 1 << 22})
    void messagesOfAnySizeKeepTheirContentsAndOrderBeyondTheCredit(int count) {
        Mpi.builder().set("eager.credit", "2k").runThreads(1, mpi -> {
            Communicator world = mpi.world();
            int messages = Math.clamp((1 << 22) / count, 3, 200);
            int[] values = new int[count];
            for (int i = 0; i < messages; i++) {
                Arrays.fill(values, i);
                world.send(MpiBuffer.of(values), 0, i % 3);
            }
            for (int i = 0; i < messages; i++) {
                assertThat(world.recv(MpiBuffer.of(values), 0, Communicator.ANY_TAG)
                                .tag())
                        .isEqualTo(i % 3);
                assertThat(Arrays.stream(values).distinct()).containsExactly(i);
            }
        });
    }

    @Test
    void aPostedReceiveServesOnlyOneSend() {
        Mpi.runThreads(1, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer large = MpiBuffer.of(new byte[1 << 20]);
            Request posted = world.irecv(MpiBuffer.of(new byte[1 << 20]), 0, 0);
            world.send(large.slice(0, 1), 0, 0);
            world.send(large, 0, 0);
            assertThat(posted.await().count()).isEqualTo(1);
            // The receive of this call takes the earlier message, so its own send has none.
            assertThat(world.sendRecv(large.slice(0, 1 << 19), 0, 0, MpiBuffer.of(new byte[1 << 20]), 0, 0)
                            .count())
                    .isEqualTo(1 << 20);
            assertThat(world.recv(large, 0, 0).count()).isEqualTo(1 << 19);
        });
    }

    /** The JVM interrupts a thread that is inside an access when the arena closes, about once in 2,500 rounds here. */
    @Test
    void closingTheArenaUnderASendLeavesNoInterrupt() {
        Mpi.runThreads(1, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer in = MpiBuffer.of(new byte[1024]);
            for (int round = 0; round < 5_000; round++) {
                Arena arena = Arena.ofShared();
                MemorySegment segment = arena.allocate(1024);
                MpiBuffer out = MpiBuffer.of(segment, Datatype.BYTE);
                CompletableFuture<Void> closed = CompletableFuture.runAsync(arena::close);
                try {
                    while (true) {
                        world.send(out, 0, 0);
                        world.recv(in, 0, 0);
                    }
                } catch (IllegalStateException | MpiException arenaClosed) {
                    assertThat(Thread.interrupted()).isFalse();
                }
                closed.join();
            }
        });
    }
}
