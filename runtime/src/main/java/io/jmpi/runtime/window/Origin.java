package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.RegisteredMemory;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.sys.FieldReader;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts this rank's accesses to a window, each on the fastest path that supports it.
 *
 * <p>The bytes of an access move under the engine's lock, and perhaps on another thread. Where a buffer does not allow
 * that, the access is <em>staged</em>: it uses a copy on the Java heap, which is filled or emptied without the lock.
 */
final class Origin {
    /** Beyond this many accesses to one rank, a call waits, since each holds memory at both ends. */
    private static final int MAX_PENDING = 512;

    /** A longer access is staged in parts of this size. */
    private static final long STAGED_PART_BYTES = 2 << 20;

    private static final long MAX_STAGED_BYTES = 4 * STAGED_PART_BYTES;

    private final WindowCore window;

    /** Says which of an access's buffers must be staged before it can start. */
    private record Staging(boolean source, boolean result) implements Awaitable {
        @Override
        public boolean isDone() {
            return true;
        }
    }

    Origin(WindowCore window) {
        this.window = window;
    }

    /**
     * Starts an access, which ends in {@code request} if there is one.
     *
     * @throws IndexOutOfBoundsException if the target has no such bytes
     */
    void access(String call, Target target, long address, RmaOp op, @Nullable WindowRequest request) {
        // The memory remembers the answer, which is too slow to find out under the lock.
        var _ = isRegisteredFile(op.source());
        var _ = isRegisteredFile(op.result());
        RmaOp staged = null;
        for (Awaitable obstacle; (obstacle = tryAccess(call, target, address, op, staged, request)) != null; ) {
            if (obstacle instanceof WindowRequest started) {
                finish(call, target, started, op, staged);
                return;
            } else if (obstacle instanceof Staging && op.length() > STAGED_PART_BYTES) {
                accessInParts(call, target, op, request, visitor -> {
                    for (long at = 0; at < op.length(); at += STAGED_PART_BYTES) {
                        visitor.visit(address + at, at, Math.min(STAGED_PART_BYTES, op.length() - at));
                    }
                });
                return;
            } else if (obstacle instanceof Staging staging) {
                staged = stage(call, target, op, staging, request);
                if (staged == null) {
                    return;
                }
            } else {
                window.abandonment.check(call);
                window.await(obstacle, call, target, Waiter.FOREVER, 0);
                if (obstacle instanceof LookUp lookUp) {
                    lookUp.check(call);
                }
            }
        }
    }

    /** Starts an access for each run that {@code runs} shows to a visitor. If one throws, the others end first. */
    void accessInParts(
            String call, Target target, RmaOp op, @Nullable WindowRequest request, Consumer<Layout.Visitor> runs) {
        if (request != null) {
            long[] count = {0};
            runs.accept((_, _, _) -> count[0]++);
            request.divide(count[0]);
        }
        try {
            runs.accept((address, skipped, length) ->
                    access(call, target, address, op.part(skipped, length), request == null ? null : request.part()));
        } catch (RuntimeException e) {
            window.waiter.awaitUninterruptibly(window.readLocked(target::flushed), Waiter.FOREVER);
            throw e;
        }
    }

    /**
     * Returns null if the call may return, and the request of an access that has started but must end before its call
     * returns. Anything else is what has to happen before the access can start.
     */
    private @Nullable Awaitable tryAccess(
            String call,
            Target target,
            long address,
            RmaOp op,
            @Nullable RmaOp staged,
            @Nullable WindowRequest request) {
        window.enter(call);
        try {
            window.epochs.checkOpenTo(call, target);
            if (window.abandonment.hasHappened()) {
                // The caller throws, once it has given up the lock.
                return () -> true;
            }
            Failure departure = window.engine.isHealthy() ? null : window.engine.failureOf(target.rank);
            if (departure != null) {
                throw window.waiter.explain(departure, WindowCore.describe(call, target));
            }
            if (op.length() == 0) {
                window.report(target, request, null);
                return null;
            }
            RemoteRegion region = target.find(address, op.length());
            if (region == null) {
                return new LookUp(target, address, op.length());
            }
            RemoteMemory transport = region.transportFor(op, address);
            if (target.pending() >= MAX_PENDING || (op.isUpdate() && !target.mayUpdate(transport == null))) {
                return target.flushed();
            }
            if (staged == null
                    && (needsStaging(op.source(), op, transport) || needsStaging(op.result(), op, transport))) {
                return window.stagedBytes < MAX_STAGED_BYTES
                        ? new Staging(
                                needsStaging(op.source(), op, transport), needsStaging(op.result(), op, transport))
                        : () -> window.stagedBytes < MAX_STAGED_BYTES;
            }
            if (transport != null && transport.isImmediate() && staged == null && request == null) {
                runAtOnce(op, transport, address - region.info.address(), target);
                return null;
            }
            return start(target, region, transport, address, op, staged, request);
        } finally {
            window.engine.unlock();
        }
    }

    private static void runAtOnce(RmaOp op, RemoteMemory transport, long offset, Target target) {
        op.retain();
        try {
            op.start(transport, offset, target);
        } finally {
            op.release();
        }
    }

    private @Nullable WindowRequest start(
            Target target,
            RemoteRegion region,
            @Nullable RemoteMemory transport,
            long address,
            RmaOp op,
            @Nullable RmaOp staged,
            @Nullable WindowRequest request) {
        // Only the caller can move a result to a confined buffer.
        boolean callerCopies = staged != null && op.result() != null && op.result().confined;
        // A short source must be free on return, even if only a NIC can read it.
        boolean lent = op.source() != null
                && op.length() <= RemoteMemory.REUSABLE_LENGTH
                && !op.source().memory.isCopyable();
        WindowRequest awaited = request == null && (callerCopies || lent) ? new WindowRequest(target.rank) : request;
        RmaOp retained = staged == null ? op : callerCopies ? staged : op.with(staged.source(), op.result());
        new RmaRequest(window, target, region, retained, staged, awaited).start(transport, address);
        return callerCopies || lent ? awaited : null;
    }

    private void finish(String call, Target target, WindowRequest started, RmaOp op, @Nullable RmaOp staged) {
        window.awaitUninterruptibly(started, call, target);
        Epochs.throwIf(window.waiter.failureOf(started, WindowCore.describe(call, target)));
        BufferRef result = op.result();
        BufferRef copy = staged == null ? null : staged.result();
        try {
            if (result != null && result.confined && copy != null && !copy.equals(result)) {
                copy.copyTo(result, op.length());
            }
        } catch (IllegalStateException cutShort) {
            throw copyFailure(call, target, cutShort);
        }
    }

    private static boolean needsStaging(@Nullable BufferRef buffer, RmaOp op, @Nullable RemoteMemory transport) {
        if (buffer == null) {
            return false;
        }
        boolean immediate = transport != null && transport.isImmediate();
        if (buffer.confined) {
            return !immediate;
        }
        if (buffer.memory.isOnDevice()) {
            // A long put or get needs no copy here: the engine or a NIC moves it without waiting for the driver.
            long inline = transport == null ? AmHeader.MAX_DATA : RemoteMemory.REUSABLE_LENGTH;
            return buffer.memory.isCopyable() && (immediate || op.isUpdate() || op.length() <= inline);
        }
        return transport != null && isRegisteredFile(buffer);
    }

    /** A transport would pass the address of registered memory to C code, which crashes if a file is cut short. */
    private static boolean isRegisteredFile(@Nullable BufferRef buffer) {
        return buffer != null && buffer.memory instanceof RegisteredMemory && buffer.memory.isMappedFile();
    }

    /** Returns the access with copies in place of its buffers, or fails it and returns null. */
    private @Nullable RmaOp stage(
            String call, Target target, RmaOp op, Staging staging, @Nullable WindowRequest request) {
        BufferRef source = op.source();
        try {
            return op.with(
                    source != null && staging.source ? BufferRef.of(RmaOp.read(source, op.length())) : source,
                    staging.result ? BufferRef.of(new byte[(int) op.length()]) : op.result());
        } catch (IllegalStateException | AcceleratorException e) {
            if (source != null && source.confined) {
                throw copyFailure(call, target, e);
            }
            Failure failure = new Failure(CompletionStatus.BUFFER_FREED, target.rank, String.valueOf(e.getMessage()));
            window.locked(() -> window.report(target, request, failure));
            return null;
        }
    }

    private MpiException copyFailure(String call, Target target, RuntimeException cause) {
        return new MpiException(
                window.waiter.subject(WindowCore.describe(call, target)) + " failed: " + cause.getMessage(), cause);
    }

    /** Asks a rank what it has attached at an address. The answer holds until that rank detaches the memory. */
    private final class LookUp implements Awaitable {
        private final Target target;
        private final long address;
        private final long length;
        private final CompletionCounter answer;
        private boolean found;

        LookUp(Target target, long address, long length) {
            this.target = target;
            this.address = address;
            this.length = length;
            this.answer = new CompletionCounter(target.rank, 1);
            AmHeader header = AmHeader.of(AmHeader.Type.LOOK_UP, target.window, address, length);
            window.service.amOrigin.ask(target.rank, header, this::learn, answer);
        }

        @Override
        public boolean isDone() {
            return answer.isDone();
        }

        void check(String call) {
            Epochs.throwIf(window.exceptionFor(answer.failure(), call));
            if (!found) {
                throw new IndexOutOfBoundsException(
                        call + " of " + length + " bytes at address " + address + " is outside the memory that rank "
                                + target.rank + " has attached; use an address from its attach");
            }
        }

        private void learn(byte[] data) {
            RegionInfo region = data.length == 0 ? RegionInfo.NONE : RegionInfo.readFrom(new FieldReader(data));
            found = region.holds(address, length);
            if (found) {
                target.learn(window.attach(target.rank, region));
            }
        }
    }
}
