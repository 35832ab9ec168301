package io.jmpi.it.random;

import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Comm.Pending;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one call while a fault strikes it, and checks how the call ends and what becomes of the thread's interrupt. */
final class Injector {
    private final Fault fault;
    private final Comm comm;

    /** The memory that a fault may destroy. */
    private final Storage exposed;

    private final Thread caller = Thread.currentThread();

    interface Call {
        Pending start(@Nullable Duration timeout);
    }

    /** How a call ended. The envelope is {@link Envelope#NONE} if it threw. */
    record Result(
            Outcome outcome, Envelope envelope, @Nullable Exception thrown) {
        boolean isDone() {
            return outcome == Outcome.DONE;
        }

        void requireThat(boolean holds, String problem) {
            if (!holds) {
                throw new AssertionError(problem + ": " + outcome + ", " + envelope, thrown);
            }
        }
    }

    Injector(Fault fault, Comm comm, Storage exposed) {
        this.comm = comm;
        this.fault = fault;
        this.exposed = exposed;
    }

    /** Makes a call of a rank that the fault does not strike. It may fail only because the other rank's call has. */
    static Result asPeer(Fault fault, Call call) {
        pause(fault.peerMicros());
        Result result = observe(() -> call.start(null).await(null));
        result.requireThat(result.isDone() || result.outcome == Outcome.FAILED, "another rank's fault caused this");
        return result;
    }

    static Result observe(Supplier<Envelope> body) {
        try {
            Envelope envelope = body.get();
            return new Result(envelope.cancelled() ? Outcome.CANCELLED : Outcome.DONE, envelope, null);
        } catch (RuntimeException e) {
            return new Result(Outcome.of(e), Envelope.NONE, e);
        }
    }

    /** Makes the call that the fault strikes. On return the call has ended, and its buffers are the program's. */
    Result strike(Call call) {
        Duration timeout = fault.kind() == Fault.Kind.TIMEOUT ? Duration.ofNanos(1000L * fault.micros()) : null;
        // Only the thread that makes a call can cancel it or close its confined arena.
        boolean ownThread = fault.kind() == Fault.Kind.CANCEL
                || (fault.kind() == Fault.Kind.CLOSED_ARENA && exposed.spec.kind() == BufferSpec.Kind.CONFINED);
        CompletableFuture<Void> racing = CompletableFuture.completedFuture(null);
        if (fault.micros() == 0 && fault.kind().isEvent()) {
            inject();
        } else if (!ownThread && fault.kind().isEvent()) {
            racing = CompletableFuture.runAsync(
                    this::injectLater, Thread.ofPlatform().daemon()::start);
        }
        Pending[] started = new Pending[1];
        Result first = observe(() -> {
            started[0] = call.start(timeout);
            if (fault.kind() == Fault.Kind.CANCEL) {
                pause(fault.micros());
                started[0].cancel();
            } else if (ownThread && fault.micros() > 0) {
                injectLater();
            }
            return started[0].await(timeout);
        });
        racing.join();
        checkInterrupt(first);
        first.requireThat(Outcome.after(fault.kind()).contains(first.outcome), "the fault cannot explain this");
        if (started[0] == null || (first.outcome != Outcome.TIMED_OUT && first.outcome != Outcome.INTERRUPTED)) {
            return first;
        }
        Result second = observe(() -> started[0].await(null));
        second.requireThat(second.isDone(), "a wait that was cut short did not leave its request pending");
        return second;
    }

    private void checkInterrupt(Result result) {
        boolean interrupted = Thread.interrupted();
        if (fault.kind() == Fault.Kind.INTERRUPT) {
            result.requireThat(interrupted || !result.isDone(), "the call swallowed an interrupt");
        } else {
            result.requireThat(!interrupted, "the call left an interrupt behind");
        }
    }

    private void injectLater() {
        pause(fault.micros());
        inject();
    }

    private void inject() {
        switch (fault.kind()) {
            case INTERRUPT -> caller.interrupt();
            case REVOCATION -> comm.revoke();
            case SHORTENED_FILE, SHORTENED_WINDOW -> exposed.shortenFile();
            case CLOSED_ARENA -> exposed.closeArena();
            default -> throw new IllegalStateException(fault + " is no event");
        }
    }

    private static void pause(int micros) {
        LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(micros));
    }
}
