package io.jmpi.runtime.window;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.Gate;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A window's accesses that wait for an event on the program's stream, and the updates that must follow such an update.
 * Their calls have returned, and a flush waits for them. Starting an access may wait for a driver or for the target, so
 * a thread does that, which lives as long as any access is held. Guarded by the engine's lock.
 */
final class HeldAccesses {
    private final WindowCore window;

    /** In the order of their calls. */
    private final List<Access> waiting = new ArrayList<>(0);

    private boolean hasThread;

    /** One access from its call to its end. */
    final class Access implements Completion {
        /** Its place among the accesses to its target. */
        long number;

        private final Target target;
        private final boolean isUpdate;
        private final @Nullable WindowRequest request;
        private final List<BufferRef> buffers;
        private final Consumer<WindowRequest> starter;
        private final Gate gate;
        private boolean ended;

        private Access(
                Target target,
                boolean isUpdate,
                @Nullable WindowRequest request,
                List<BufferRef> buffers,
                Consumer<WindowRequest> starter,
                Gate gate) {
            this.target = target;
            this.isUpdate = isUpdate;
            this.request = request;
            this.buffers = buffers;
            this.starter = starter;
            this.gate = gate;
        }

        @Override
        public void completed() {
            end(null);
        }

        @Override
        public void failed(CompletionStatus status, String cause) {
            end(new Failure(status, target.rank, cause));
        }

        private void end(@Nullable Failure failure) {
            if (ended) {
                return;
            }
            ended = true;
            gate.close();
            release(buffers);
            target.endHeld(this);
            if (request == null) {
                target.ended(failure);
            } else {
                request.end(failure);
            }
        }

        /** Why it must not start, or null. */
        private @Nullable Failure obstacle() {
            Failure departure = window.engine.isHealthy() ? null : window.engine.failureOf(target.rank);
            if (departure != null) {
                boolean stopped = departure.status() == CompletionStatus.STOPPED;
                CompletionStatus status = stopped ? CompletionStatus.STOPPED : CompletionStatus.PEER_FAILED;
                return new Failure(status, target.rank, departure.cause());
            }
            AcceleratorException refusal = gate.failure();
            if (refusal != null) {
                return failure(String.valueOf(refusal.getMessage()));
            }
            return window.isClosed() || window.abandonment.hasHappened()
                    ? failure("a rank has abandoned the window")
                    : null;
        }

        private Failure failure(String cause) {
            return new Failure(CompletionStatus.ACCESS_FAILED, target.rank, cause);
        }
    }

    HeldAccesses(WindowCore window) {
        this.window = window;
    }

    /**
     * Holds an access whose arguments have been checked. The lock is not held.
     *
     * @param buffers are retained until the access has ended
     * @param starter starts the access without the lock, and has it end the request that it is given
     */
    void add(
            String call,
            Target target,
            boolean isUpdate,
            @Nullable WindowRequest request,
            DeviceEvent event,
            List<BufferRef> buffers,
            Consumer<WindowRequest> starter) {
        Awaitable room = window.entered(call, () -> target.held() < RmaRequest.MAX_PENDING ? null : target.flushed());
        if (room != null) {
            window.await(room, call, target, Waiter.FOREVER, 0);
        }
        window.abandonment.check(call);
        boolean needsThread = window.entered(call, () -> {
            window.epochs.checkOpenTo(call, target);
            Failure departure = window.engine.isHealthy() ? null : window.engine.failureOf(target.rank);
            if (departure != null) {
                throw window.waiter.explain(departure, target.describe(call));
            }
            retain(buffers);
            Gate gate = window.engine.streamOrder().watch(event);
            Access access = new Access(target, isUpdate, request, buffers, starter, gate);
            waiting.add(access);
            target.hold(access);
            target.heldUpdates.addAndGet(isUpdate ? 1 : 0);
            boolean first = !hasThread;
            hasThread = true;
            return first;
        });
        if (needsThread) {
            Thread.ofPlatform().name("jmpi-held-accesses").daemon().start(this::work);
        }
    }

    private void work() {
        Awaitable due = new Awaitable() {
            @Override
            public boolean isDone() {
                return next() != null;
            }

            @Override
            public boolean changesByItself() {
                return true;
            }
        };
        try {
            do {
                window.waiter.awaitUninterruptibly(due, Waiter.FOREVER);
                Access access = window.readLocked(this::next);
                if (access != null) {
                    start(access);
                }
            } while (window.readLocked(() -> hasThread = !waiting.isEmpty()));
        } catch (Error e) {
            Error thrown = window.engine.stopAfter(e);
            window.locked(() -> List.copyOf(waiting).forEach(access -> leave(access, access.obstacle())));
            throw thrown;
        }
    }

    /** The first access that can start, or that never will. */
    private @Nullable Access next() {
        Set<Target> behindUpdate = new HashSet<>();
        for (Access access : waiting) {
            boolean isOldest = !access.isUpdate || behindUpdate.add(access.target);
            if ((isOldest && access.gate.isDone()) || access.obstacle() != null) {
                return access;
            }
        }
        return null;
    }

    private void start(Access access) {
        Failure obstacle = window.readLocked(access::obstacle);
        try {
            if (obstacle == null) {
                access.starter.accept(new WindowRequest(access.target.rank, access));
            }
            window.locked(() -> leave(access, obstacle));
        } catch (RuntimeException e) {
            window.locked(() -> {
                Failure cause = access.obstacle();
                leave(access, cause != null ? cause : access.failure(String.valueOf(e.getMessage())));
            });
        }
    }

    /** Takes an access off the list, because it has started or has failed. */
    private void leave(Access access, @Nullable Failure failure) {
        waiting.remove(access);
        access.target.heldUpdates.addAndGet(access.isUpdate ? -1 : 0);
        if (failure != null) {
            access.end(failure);
        }
        window.engine.wake();
    }

    private static void retain(List<BufferRef> buffers) {
        for (int i = 0; i < buffers.size(); i++) {
            try {
                buffers.get(i).memory.retain();
            } catch (IllegalStateException closed) {
                release(buffers.subList(0, i));
                throw closed;
            }
        }
    }

    private static void release(List<BufferRef> buffers) {
        buffers.forEach(buffer -> buffer.memory.release());
    }
}
