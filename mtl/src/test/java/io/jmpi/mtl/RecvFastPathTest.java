package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.mtl.progress.ProgressCallback;
import org.junit.jupiter.api.Test;

class RecvFastPathTest {
    private static final int TAG = 7;

    /** A receive that goes on watching the ring polls now and then, which shows without a clock that it has. */
    @Test
    void aReceiveStopsWatchingOnceAnotherThreadHasTakenItsMessageIn() {
        try (Cluster cluster = new Cluster(2, new SmConfig(256 << 10, true, true), 1024, 1 << 20)) {
            Engine receiver = cluster.engine(0);
            PollCounter counter = new PollCounter();
            receiver.attach(counter);
            Memory value = Cluster.memoryOf(new int[1]);
            // The first message opens the ring.
            assertThat(cluster.engine(1).trySend(0, 0, 0, 0, value, 0, 4)).isTrue();
            cluster.settle();

            for (int context = 1; context <= 20; context++) {
                int current = context;
                Memory room = new BeforeTheFirstLook(() -> {
                    assertThat(cluster.engine(1).trySend(0, current, TAG, 0, value, 0, 4))
                            .isTrue();
                    cluster.settle();
                    counter.polls = 0;
                });

                assertThat(receiver.tryReceiveNext(1, context, TAG, 0, room, 0, 4, Long.MAX_VALUE))
                        .isEqualTo(Engine.NOT_RECEIVED);
                assertThat(counter.polls).isZero();
                assertThat(receiver.probe(1, context, TAG, false)).isNotNull();
            }
        }
    }

    /** Acts as another thread would, after the receive has searched the unexpected messages. */
    private record BeforeTheFirstLook(Runnable action) implements Memory {
        @Override
        public boolean isOnDevice() {
            action.run();
            return false;
        }

        @Override
        public Lifetime lifetime() {
            return Lifetime.STABLE;
        }

        @Override
        public void copyTo(long offset, long to, long length) {}

        @Override
        public void copyFrom(long from, long offset, long length) {}
    }

    private static final class PollCounter implements ProgressCallback {
        int polls;

        @Override
        public int poll() {
            polls++;
            return 0;
        }

        @Override
        public long longestSleepNanos() {
            return Long.MAX_VALUE;
        }

        @Override
        public boolean isInDemand() {
            return false;
        }

        @Override
        public void onDeparture(int peer, String cause) {}

        @Override
        public void onStop(String cause) {}
    }
}
