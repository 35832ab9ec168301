package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.mtl.progress.ProgressCallback;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Thousands of virtual threads that are blocked in one rank. */
class BlockedThreadsTest {
    private static final int THREADS = 4_000;
    private static final int PING = 0;
    private static final int NEVER = THREADS + 1;
    private static final long PING_PONG_MILLIS = 1_500;

    /**
     * The poller polls once in a millisecond, and one parked thread wakes and polls twice. The rest is for the poller's
     * short spins. If each thread woke in every slice, there would be 80.
     */
    private static final int POLLS_PER_MILLI = 16;

    /** Counts the polls of virtual threads. A waiting thread polls whenever it wakes, and takes the lock to do so. */
    private static final class PollCounter implements ProgressCallback {
        final AtomicLong polls = new AtomicLong();

        @Override
        public int poll() {
            if (Thread.currentThread().isVirtual()) {
                polls.incrementAndGet();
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

    /** The bound grows with the time taken, so a slow machine cannot fail it. */
    @Test
    void blockedThreadsSeldomPollWhileTwoOthersPlayPingPong() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 1) {
                answerPings(world);
                for (int tag = 1; tag <= THREADS; tag++) {
                    world.send(MpiBuffer.of(new int[] {tag}), 0, tag);
                }
                return;
            }
            List<FutureTask<Integer>> waits = block(world);
            PollCounter counter = new PollCounter();
            long start = System.nanoTime();
            world.owner.engine().attach(counter);

            MpiBuffer ping = MpiBuffer.of(new int[] {1});
            while (millisSince(start) < PING_PONG_MILLIS) {
                world.send(ping, 1, PING);
                world.recv(ping, 1, PING);
            }
            long polls = counter.polls.get();
            long millis = millisSince(start);
            world.send(MpiBuffer.of(new int[] {0}), 1, PING);

            for (int tag = 1; tag <= THREADS; tag++) {
                assertThat(waits.get(tag - 1).get()).isEqualTo(tag);
            }
            // A thread that parked while there were few others wakes once more.
            assertThat(polls).isLessThan(2 * THREADS + POLLS_PER_MILLI * millis);
        });
    }

    @Test
    void blockedThreadsAllLearnThatTheirPeerHasClosedAndATimeoutAmongThemEnds() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 1) {
                answerPings(world);
                return;
            }
            List<FutureTask<Integer>> waits = block(world);
            FutureTask<Status> timed =
                    new FutureTask<>(() -> world.recv(MpiBuffer.of(new int[1]), 1, NEVER, Duration.ofMillis(300)));
            Thread.startVirtualThread(timed);
            assertThatThrownBy(timed::get).hasCauseInstanceOf(MpiTimeoutException.class);

            world.send(MpiBuffer.of(new int[] {0}), 1, PING);

            for (FutureTask<Integer> wait : waits) {
                assertThatThrownBy(wait::get).hasCauseInstanceOf(PeerFailedException.class);
            }
        });
    }

    private static void answerPings(Communicator world) {
        int[] goesOn = new int[1];
        world.recv(MpiBuffer.of(goesOn), 0, PING);
        while (goesOn[0] == 1) {
            world.send(MpiBuffer.of(goesOn), 0, PING);
            world.recv(MpiBuffer.of(goesOn), 0, PING);
        }
    }

    /** Starts a thread for each tag, and returns once all are past the brief part of their waits. */
    private static List<FutureTask<Integer>> block(Communicator world) throws InterruptedException {
        List<FutureTask<Integer>> waits = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int index = 1; index <= THREADS; index++) {
            int tag = index;
            waits.add(new FutureTask<>(() -> receive(world, tag)));
            threads.add(Thread.startVirtualThread(waits.getLast()));
        }
        for (Thread thread : threads) {
            while (thread.isAlive() && !isInLongWait(thread)) {
                Thread.sleep(1);
            }
        }
        return waits;
    }

    private static boolean isInLongWait(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("awaitFurther"));
    }

    /** Receives in each of the ways to wait. */
    private static int receive(Communicator world, int tag) {
        int[] value = new int[1];
        if (tag % 4 == 0) {
            world.recv(MpiBuffer.of(value), 1, tag);
            return value[0];
        }
        List<Request> requests = new ArrayList<>(List.of(world.irecv(MpiBuffer.of(value), 1, tag)));
        try {
            switch (tag % 4) {
                case 1 -> requests.getFirst().await();
                case 2 -> Request.awaitAll(requests);
                default -> {
                    requests.add(world.irecv(MpiBuffer.of(new int[1]), 1, NEVER + tag));
                    Request.awaitAny(requests);
                }
            }
        } finally {
            requests.forEach(Request::cancel);
        }
        return value[0];
    }

    private static long millisSince(long start) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    }
}
