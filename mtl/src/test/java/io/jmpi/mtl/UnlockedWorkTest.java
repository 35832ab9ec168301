package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.mtl.progress.ProgressCallback;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class UnlockedWorkTest {
    private static final Duration LIMIT = Duration.ofSeconds(20);

    /** The failing thread keeps the lock until the progress thread, which wants that lock, has stopped the engine. */
    @Test
    void anErrorStopsTheEngineWhileTheProgressThreadIsInUnlockedWork() throws InterruptedException {
        EngineConfig config = new EngineConfig(List.of(), 16, 1 << 20, 0, false);
        Engine engine = new Engine(config, List.of(), (_, _, _) -> {});
        AtomicBoolean thrown = new AtomicBoolean();
        Thread failing = Thread.ofPlatform().daemon().unstarted(() -> {
            try (var _ = engine.hold()) {
                engine.runUnlocked(
                        () -> {
                            thrown.set(true);
                            throw new AssertionError("from an operator");
                        },
                        () -> {});
            }
        });
        CountDownLatch working = new CountDownLatch(1);
        Runnable outlastTheError = () -> {
            working.countDown();
            while (!thrown.get() || failing.getState() != Thread.State.TIMED_WAITING) {
                Thread.onSpinWait();
            }
        };
        CompletableFuture<String> crash = new CompletableFuture<>();
        engine.attach(new AtFirstPoll(() -> engine.runUnlocked(outlastTheError, () -> {})));
        engine.startProgressThread("progress", false, crash::complete);

        working.await();
        failing.start();

        assertThat(failing.join(LIMIT)).isTrue();
        assertThat(crash).succeedsWithin(LIMIT).asString().contains("from an operator");
        engine.close("the test is over");
    }

    private static final class AtFirstPoll implements ProgressCallback {
        private final Runnable action;
        private boolean done;

        AtFirstPoll(Runnable action) {
            this.action = action;
        }

        @Override
        public int poll() {
            if (!done) {
                done = true;
                action.run();
            }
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
