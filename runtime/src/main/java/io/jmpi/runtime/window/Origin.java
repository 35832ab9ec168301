package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Starts this rank's accesses to a window, each by the fastest way that has it. */
public final class Origin {
    /** Beyond this many accesses to one rank, a call waits, since each holds memory at both ends. */
    private static final int MAX_PENDING = 512;

    /** A confined buffer travels as a copy. A long one is cut into parts, and only so many bytes of copies exist. */
    private static final long COPIED_PART_BYTES = 2 << 20;

    private static final long MAX_COPIED_BYTES = 4 * COPIED_PART_BYTES;

    /** What {@link #tryAccess} returns for an access that must be cut into parts. */
    private static final Awaitable TOO_LONG = () -> true;

    private final WindowCore window;
    private final Epochs epochs;

    public Origin(WindowCore window, Epochs epochs) {
        this.window = window;
        this.epochs = epochs;
    }

    /**
     * Starts an access, which ends in {@code request} if there is one.
     *
     * @throws IndexOutOfBoundsException if the target has no such bytes
     */
    public void access(String call, int rank, long address, RmaOp order, @Nullable WindowRequest request) {
        Target target = window.targets.get(rank);
        for (Awaitable obstacle; (obstacle = tryAccess(call, target, address, order, request)) != null; ) {
            if (obstacle.equals(TOO_LONG)) {
                accessInParts(call, rank, address, order, request);
                return;
            }
            if (obstacle instanceof Last last) {
                window.awaitUninterruptibly(last, call, target);
                last.finish();
                return;
            }
            window.abandonment.check(call);
            window.await(obstacle, call, target, Waiter.FOREVER, 0);
            if (obstacle instanceof LookUp lookUp) {
                lookUp.check(call);
            }
        }
    }

    /** Lets the accesses to a rank run their course, for a call that has started some and is about to throw. */
    public void settle(int rank) {
        Awaitable flushed;
        window.engine.lock();
        try {
            flushed = window.targets.get(rank).flushed();
        } finally {
            window.engine.unlock();
        }
        window.waiter.awaitUninterruptibly(flushed, Waiter.FOREVER);
    }

    private void accessInParts(String call, int rank, long address, RmaOp order, @Nullable WindowRequest request) {
        if (request != null) {
            request.divide(Math.ceilDiv(order.length(), COPIED_PART_BYTES));
        }
        try {
            for (long at = 0; at < order.length(); at += COPIED_PART_BYTES) {
                RmaOp part = order.part(at, Math.min(COPIED_PART_BYTES, order.length() - at));
                access(call, rank, address + at, part, request == null ? null : request.part());
            }
        } catch (RuntimeException e) {
            settle(rank);
            throw e;
        }
    }

    /** Returns null if the call may return, and otherwise what it has to wait for. */
    private @Nullable Awaitable tryAccess(
            String call, Target target, long address, RmaOp order, @Nullable WindowRequest request) {
        window.enter(call);
        try {
            epochs.checkOpenTo(call, target);
            if (window.abandonment.hasHappened()) {
                // The caller throws, once it has given up the lock.
                return () -> true;
            }
            if (!window.engine.isHealthy()) {
                window.checkPresent(call, target);
            }
            if (order.length() == 0) {
                if (request != null) {
                    request.end();
                }
                return null;
            }
            RemoteRegion region = target.find(address, order.length());
            if (region == null) {
                return new LookUp(target, address, order.length());
            }
            RemoteMemory way = region.wayFor(order, address);
            if (target.pending() >= MAX_PENDING || (order.isUpdate() && !target.mayUpdate(way == null))) {
                return target.flushed();
            }
            if (way != null && way.isImmediate() && request == null) {
                runAtOnce(order, way, address - region.card.address(), target);
                return null;
            }
            if ((way == null || !way.isImmediate()) && order.isConfined()) {
                if (order.length() > COPIED_PART_BYTES) {
                    return TOO_LONG;
                }
                if (window.copiedBytes >= MAX_COPIED_BYTES) {
                    return () -> window.copiedBytes < MAX_COPIED_BYTES;
                }
            }
            return start(call, target, region, way, address, order, request);
        } finally {
            window.leave();
        }
    }

    private static void runAtOnce(RmaOp order, RemoteMemory way, long offset, Target target) {
        order.retain();
        try {
            order.start(way, offset, target);
        } finally {
            order.release();
        }
    }

    /** Any thread that polls may move the data, so confined memory goes through a copy. */
    private @Nullable Last start(
            String call,
            Target target,
            RemoteRegion region,
            @Nullable RemoteMemory way,
            long address,
            RmaOp order,
            @Nullable WindowRequest request) {
        boolean lasts = way == null || !way.isImmediate();
        Bytes source = order.source();
        Bytes result = order.result();
        long copied = 0;
        if (lasts && source != null && source.isConfined()) {
            copied = order.length();
            Bytes copy = Bytes.temporary(order.length());
            copyConfined(call, target.rank, source, copy, order.length());
            source = copy;
        }
        Bytes landing = lasts && result != null && result.isConfined() ? Bytes.temporary(order.length()) : null;
        // A short source is free on return, even if only a card can read it.
        boolean lent = source != null
                && order.length() <= RemoteMemory.REUSABLE_LENGTH
                && !source.memory().isCopyable();
        WindowRequest awaited = request == null && (landing != null || lent) ? new WindowRequest(target.rank) : request;
        new RmaRequest(window, target, region, order.with(source, landing == null ? result : landing), copied, awaited)
                .start(way, window.service.errands, address);
        return landing != null || lent ? new Last(call, Objects.requireNonNull(awaited), order, landing) : null;
    }

    private void copyConfined(String call, int rank, Bytes from, Bytes to, long length) {
        try {
            from.copyTo(to, length);
        } catch (IllegalStateException cutShort) {
            throw new MpiException(
                    window.waiter.subject(call + " on rank " + rank) + " failed: " + cutShort.getMessage(), cutShort);
        }
    }

    /** An access that has to end before its call returns. */
    private final class Last implements Awaitable {
        private final String call;
        private final WindowRequest access;
        private final RmaOp order;
        private final @Nullable Bytes landing;

        Last(String call, WindowRequest access, RmaOp order, @Nullable Bytes landing) {
            this.call = call;
            this.access = access;
            this.order = order;
            this.landing = landing;
        }

        @Override
        public boolean isDone() {
            return access.isDone();
        }

        void finish() {
            Epochs.throwIf(window.waiter.failureOf(access, call + " on rank " + access.peer()));
            if (landing != null) {
                copyConfined(call, access.peer(), landing, Objects.requireNonNull(order.result()), order.length());
            }
        }
    }

    /** The question what a rank has attached at an address. The answer holds until that rank withdraws it. */
    private final class LookUp implements Awaitable {
        private final Target target;
        private final long address;
        private final long length;
        private final CompletionCounter answer = new CompletionCounter(1);
        private boolean found;

        LookUp(Target target, long address, long length) {
            this.target = target;
            this.address = address;
            this.length = length;
            window.service.errands.ask(
                    target.rank,
                    AmHeader.of(AmHeader.Type.LOOK_UP, target.window, address, length),
                    this::learn,
                    answer);
        }

        @Override
        public boolean isDone() {
            return answer.isDone();
        }

        void check(String call) {
            Epochs.throwIf(window.failureOf(answer.trouble(), call, target));
            if (!found) {
                throw new IndexOutOfBoundsException(
                        call + " of " + length + " bytes at address " + address + " is outside the memory that rank "
                                + target.rank + " has attached; use an address from its attach");
            }
        }

        private void learn(byte[] card) {
            RegionInfo region = card.length == 0 ? RegionInfo.NONE : RegionInfo.readFrom(ByteBuffer.wrap(card));
            found = region.holds(address, length);
            if (found) {
                target.learn(window.attach(target.rank, region));
            }
        }
    }
}
