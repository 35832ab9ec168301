package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Once a call has thrown an {@link Error}, nothing touches its buffer. Each case has a JVM of its own. */
class ErrorTest {
    private static final int BYTES = 128 << 10;
    private static final Duration BRIEF = Duration.ofMillis(150);

    /** A call that would let rank 1 write into rank 0's buffer, and what rank 1 does to that end. */
    enum Call {
        RECV,
        IRECV,
        SEND_RECV,
        BROADCAST,
        IALL_REDUCE,
        GET;

        void begin(Communicator world, Window window, MpiBuffer buffer, MpiBuffer token) {
            switch (this) {
                case RECV -> world.recv(buffer, 1, 0, BRIEF);
                case IRECV -> world.irecv(buffer, 1, 0);
                case SEND_RECV -> world.sendRecv(token, 1, 1, buffer, 1, 0, BRIEF);
                case BROADCAST -> world.broadcast(buffer, 1, BRIEF);
                case IALL_REDUCE -> world.iallReduce(buffer, Op.MAX);
                case GET -> window.get(buffer, 1, 0);
            }
        }

        void answer(Communicator world, MpiBuffer ones) {
            switch (this) {
                case RECV, IRECV, SEND_RECV -> world.send(ones, 0, 0, BRIEF);
                case BROADCAST -> world.broadcast(ones, 1, BRIEF);
                case IALL_REDUCE -> world.iallReduce(ones, Op.MAX).await(BRIEF);
                case GET -> {}
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void afterAStackOverflow(Call call) {
        assertThat(run(StackOverflow.class, call).lines()).contains("untouched");
    }

    @ParameterizedTest
    @EnumSource(names = {"RECV", "SEND_RECV", "BROADCAST"})
    void afterTheHeapWasFull(Call call) {
        assertThat(run(FullHeap.class, call).lines()).contains("untouched");
    }

    private static Jmpirun.Result run(Class<?> main, Call call) {
        return Jmpirun.java("-Xmx32m", "-XX:TieredStopAtLevel=1")
                .program(main, call.name())
                .run()
                .assertSuccess();
    }

    /** Makes the call with ever more stack, so that it overflows at ever later points, until it has room enough. */
    static final class StackOverflow {
        private static final int FRAMES_PER_STEP = 7;

        public static void main(String[] args) {
            Call call = Call.valueOf(args[0]);
            // Classes are initialised in a run without any trouble, since one that overflows there stays broken.
            trial(call, Runnable::run);
            int overflows = 0;
            for (int spare = 0; ; spare += FRAMES_PER_STEP) {
                int frames = spare;
                if (!trial(call, attempt -> withSpareFrames(frames, attempt))) {
                    break;
                }
                overflows++;
            }
            System.out.println(overflows > 1 ? "untouched" : "only " + overflows + " overflows");
        }

        private static void withSpareFrames(int frames, Runnable attempt) {
            Throwable[] thrown = {null};
            descend(frames, attempt, thrown);
            if (thrown[0] instanceof Error error) {
                throw error;
            }
        }

        /** Returns how many frames lie between this one and the end of the stack. */
        private static int descend(int frames, Runnable attempt, Throwable[] thrown) {
            int below;
            try {
                below = descend(frames, attempt, thrown) + 1;
            } catch (StackOverflowError end) {
                below = 0;
            }
            if (below == frames) {
                try {
                    attempt.run();
                } catch (Throwable e) {
                    thrown[0] = e;
                }
            }
            return below;
        }
    }

    /**
     * Makes the call while the heap is full. Other threads can free memory after it has been filled: the JVM's cleaner,
     * or a progress thread that meets the full heap first and gives up its reserve. The call then just times out. Such
     * a trial has not set up the case, and is made again.
     */
    static final class FullHeap {
        private static final int MAX_TRIALS = 10;

        private static volatile Object hog;

        public static void main(String[] args) {
            Call call = Call.valueOf(args[0]);
            trial(call, Runnable::run);
            boolean threw = false;
            for (int trials = 0; trials < MAX_TRIALS && !threw; trials++) {
                threw = trial(call, FullHeap::withFullHeap);
            }
            System.out.println(threw ? "untouched" : "no error");
        }

        private static void withFullHeap(Runnable attempt) {
            try {
                fillHeap();
                attempt.run();
            } finally {
                hog = null;
            }
        }

        private static void fillHeap() {
            for (int size = 1 << 16; size > 0; ) {
                try {
                    hog = new Object[] {hog, new byte[size]};
                } catch (OutOfMemoryError full) {
                    size /= 4;
                }
            }
        }
    }

    private interface Conditions {
        void run(Runnable attempt);
    }

    /** Returns whether the call threw, and throws if the buffer changed after that. */
    private static boolean trial(Call call, Conditions conditions) {
        MemorySegment memory = Arena.global().allocate(BYTES);
        CountDownLatch waiting = new CountDownLatch(1);
        CountDownLatch called = new CountDownLatch(1);
        CountDownLatch answered = new CountDownLatch(1);
        AtomicInteger errors = new AtomicInteger();
        try {
            Mpi.runThreads(2, mpi -> {
                Communicator world = mpi.world();
                Window window = Window.create(world.dup(), MpiBuffer.of(ones()));
                window.fence();
                if (world.rank() == 0) {
                    MpiBuffer buffer = MpiBuffer.of(memory, Datatype.BYTE);
                    MpiBuffer token = MpiBuffer.of(new byte[1]);
                    waiting.await();
                    try {
                        conditions.run(() -> call.begin(world, window, buffer, token));
                    } catch (MpiTimeoutException noTrouble) {
                        memory.fill((byte) 0);
                    } catch (VirtualMachineError | MpiException errorOrStoppedByOne) {
                        memory.fill((byte) 0);
                        errors.incrementAndGet();
                    }
                    called.countDown();
                    answered.await();
                    if (errors.get() > 0) {
                        // This would finish whatever was left pending.
                        world.recv(token, 1, 2, Duration.ofMillis(50));
                    }
                } else {
                    MpiBuffer ones = MpiBuffer.of(ones());
                    try {
                        waiting.countDown();
                        called.await();
                        call.answer(world, ones);
                    } finally {
                        answered.countDown();
                    }
                }
            });
        } catch (MpiException expected) {
            // Rank 0 has timed out or failed, and rank 1 has heard of that.
        }
        if (errors.get() > 0 && memory.mismatch(MemorySegment.ofArray(new byte[BYTES])) >= 0) {
            throw new AssertionError(call + " wrote to its buffer after it had thrown");
        }
        return errors.get() > 0;
    }

    private static byte[] ones() {
        byte[] ones = new byte[BYTES];
        Arrays.fill(ones, (byte) 1);
        return ones;
    }
}
