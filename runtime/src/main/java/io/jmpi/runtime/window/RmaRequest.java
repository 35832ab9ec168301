package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.RegisteredMemory;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.sys.FieldReader;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One access to a window, which takes the fastest path that supports it. If it outlasts its call, it retains its local
 * memory and counts as pending at its target.
 *
 * <p>The bytes of an access move under the engine's lock, and perhaps on another thread. Where a buffer does not allow
 * that, the access is <em>staged</em>: it uses a copy on the Java heap, which is filled or emptied without the lock.
 */
final class RmaRequest implements Completion {
    /** Beyond this many accesses to one rank, a call waits, since each holds memory at both ends. */
    static final int MAX_PENDING = 512;

    /** A longer access is staged in parts of this size. */
    private static final long STAGED_PART_BYTES = 2 << 20;

    private static final long MAX_STAGED_BYTES = 4 * STAGED_PART_BYTES;

    /** The obstacle of an access that cannot start before it is staged. */
    private static final Awaitable NOT_STAGED = () -> true;

    /** Its place among the accesses to its target. */
    long number;

    /** The part of the target's memory that it goes to, once that is known. */
    @Nullable
    RemoteRegion region;

    private final WindowCore window;
    private final String call;
    private final Target target;
    private final long address;
    private final RmaOp op;

    /** Learns how the access ends. If there is none, the next flush reports a failure. */
    private @Nullable WindowRequest request;

    /** Null if the access goes as an active message. */
    private @Nullable RemoteMemory transport;

    /** The same as {@link #op} unless the access is staged, and then with copies in place of some buffers. */
    private RmaOp sent;

    /** The buffers that the access uses until it ends. */
    private RmaOp retained;

    /** Whether its epoch was checked when it joined the {@link HeldAccesses}. The window may be closing by now. */
    private boolean wasHeld;

    private boolean isStaged;
    private boolean endsInCall;

    /** Whether the target has answered that it has attached the memory. */
    private boolean isAttached;

    RmaRequest(WindowCore window, String call, Target target, long address, RmaOp op, @Nullable WindowRequest request) {
        this.window = window;
        this.call = call;
        this.target = target;
        this.address = address;
        this.op = op;
        this.sent = op;
        this.retained = op;
        this.request = request;
    }

    /**
     * Starts the access. Each contiguous run of a layout at the target is an access of its own.
     *
     * @throws IndexOutOfBoundsException if the target has no such bytes
     */
    void start(@Nullable TypeMap runs) {
        if (runs != null && op.length() > 0) {
            startInParts(visitor -> runs.layout().walk(address, 0, op.length(), 0, visitor));
            return;
        }
        probe(op.source());
        probe(op.result());
        for (Awaitable obstacle = tryStart(); obstacle != null; obstacle = tryStart()) {
            if (!obstacle.equals(NOT_STAGED)) {
                await(obstacle);
            } else if (op.length() > STAGED_PART_BYTES) {
                startInParts(visitor -> {
                    for (long at = 0; at < op.length(); at += STAGED_PART_BYTES) {
                        visitor.visit(address + at, at, Math.min(STAGED_PART_BYTES, op.length() - at));
                    }
                });
                return;
            } else if (!tryStage()) {
                return;
            }
        }
        if (endsInCall) {
            finish(Objects.requireNonNull(request));
        }
    }

    /** As {@link #start}, after the access's call has returned. */
    void startHeld(@Nullable TypeMap runs) {
        wasHeld = true;
        start(runs);
    }

    /** A result that has arrived in a copy is moved to its buffer without the lock, since a driver may take part. */
    @Override
    public void completed() {
        if (Objects.equals(retained.result(), sent.result())) {
            end(null);
            return;
        }
        // A stopping engine skips the work, which would replace this failure.
        @Nullable Failure[] failure = {new Failure(CompletionStatus.STOPPED, target.rank, "this rank has stopped")};
        Runnable copy = () -> {
            try {
                copyResult();
                failure[0] = null;
            } catch (IllegalStateException | AcceleratorException e) {
                failure[0] = localFailure(e);
            }
        };
        window.engine.runUnlocked(copy, () -> end(failure[0]));
    }

    @Override
    public void failed(CompletionStatus status, String cause) {
        end(new Failure(status, target.rank, cause));
    }

    /** Starts an access for each run that {@code runs} shows to a visitor. If one throws, the others end first. */
    private void startInParts(Consumer<Layout.Visitor> runs) {
        Completion whole = request == null ? null : counterOf(runs, request);
        try {
            runs.accept((at, skipped, length) -> {
                WindowRequest part = whole == null ? null : new WindowRequest(target.rank, whole);
                RmaRequest access = new RmaRequest(window, call, target, at, op.part(skipped, length), part);
                access.wasHeld = wasHeld;
                access.start(null);
            });
        } catch (RuntimeException e) {
            window.waiter.awaitUninterruptibly(window.readLocked(target::drained), Waiter.FOREVER);
            throw e;
        }
    }

    private Completion counterOf(Consumer<Layout.Visitor> runs, WindowRequest whole) {
        long[] count = {0};
        runs.accept((_, _, _) -> count[0]++);
        return new CompletionCounter(target.rank, count[0], whole::end);
    }

    /** Returns null if the access has started, and otherwise what has to happen first. */
    private @Nullable Awaitable tryStart() {
        window.enter(call);
        try {
            if (!wasHeld) {
                window.epochs.checkOpenTo(call, target);
            }
            if (window.abandonment.hasHappened()) {
                // The caller throws, once it has given up the lock.
                return () -> true;
            }
            Failure departure = window.engine.isHealthy() ? null : window.engine.failureOf(target.rank);
            if (departure != null) {
                throw window.waiter.explain(departure, target.describe(call));
            }
            if (op.length() == 0) {
                report(null);
                return null;
            }
            region = target.find(address, op.length());
            if (region == null) {
                return lookUp();
            }
            long offset = address - region.info().address();
            transport = region.transportFor(op, offset);
            if (target.pending() >= MAX_PENDING || (op.isUpdate() && !target.mayUpdate(transport == null))) {
                return target.drained();
            }
            if (!isStaged && (needsStaging(op.source()) || needsStaging(op.result()))) {
                return window.stagedBytes < MAX_STAGED_BYTES ? NOT_STAGED : () -> window.stagedBytes < MAX_STAGED_BYTES;
            }
            if (transport != null && transport.isImmediate() && !isStaged && request == null) {
                runAtOnce(transport, offset);
            } else {
                begin(offset);
            }
            return null;
        } finally {
            window.engine.unlock();
        }
    }

    private void runAtOnce(RemoteMemory memory, long offset) {
        op.retain();
        try {
            op.start(memory, offset, target);
        } finally {
            op.release();
        }
    }

    private void begin(long offset) {
        // Only the caller can move a result to a confined buffer.
        boolean callerCopies = isStaged && op.result() != null && op.result().confined;
        // A short source must be free on return, even if only a NIC can read it.
        endsInCall = callerCopies
                || (op.source() != null
                        && op.length() <= RemoteMemory.REUSABLE_LENGTH
                        && !op.source().memory.isCopyable());
        if (endsInCall && request == null) {
            request = new WindowRequest(target.rank);
        }
        retained = !isStaged || callerCopies ? sent : op.with(sent.source(), op.result());
        retained.retain();
        window.stagedBytes += isStaged ? op.length() : 0;
        target.begin(this, op.isUpdate(), transport == null);
        if (transport == null) {
            window.service.amOrigin.access(target, address, sent, this);
        } else {
            sent.start(transport, offset, this);
        }
    }

    private void end(@Nullable Failure failure) {
        retained.release();
        window.stagedBytes -= isStaged ? op.length() : 0;
        target.end(this, op.isUpdate());
        report(failure);
    }

    /** If the target or this rank has gone, a request gives that as the cause of its failure. Needs the lock. */
    private void report(@Nullable Failure failure) {
        if (request == null) {
            target.ended(failure);
        } else if (failure == null) {
            request.end(null);
        } else {
            Failure departure = window.engine.failureOf(target.rank);
            CompletionStatus status = departure == null
                    ? CompletionStatus.ACCESS_FAILED
                    : departure.status() == CompletionStatus.STOPPED
                            ? CompletionStatus.STOPPED
                            : CompletionStatus.PEER_FAILED;
            request.end(new Failure(status, target.rank, (departure == null ? failure : departure).cause()));
        }
    }

    /** Asks the target what it has attached at the address. The answer holds until it detaches that memory. */
    private CompletionCounter lookUp() {
        CompletionCounter answer = new CompletionCounter(target.rank, 1);
        AmHeader question = AmHeader.of(AmHeader.Type.LOOK_UP, target.window, address, op.length());
        window.service.amOrigin.ask(target.rank, question, this::learn, answer);
        return answer;
    }

    private void learn(byte[] answer) {
        RegionInfo info = answer.length == 0 ? RegionInfo.NONE : RegionInfo.readFrom(new FieldReader(answer));
        isAttached = info.holds(address, op.length());
        if (isAttached) {
            target.learn(window.attach(target.rank, info));
        }
    }

    private void await(Awaitable obstacle) {
        window.abandonment.check(call);
        window.await(obstacle, call, target, Waiter.FOREVER, 0);
        if (obstacle instanceof CompletionCounter lookUp) {
            Epochs.throwIf(window.exceptionFor(lookUp.failure(), call));
            if (!isAttached) {
                throw new IndexOutOfBoundsException(call + " of " + op.length() + " bytes at address " + address
                        + " is outside the memory that rank " + target.rank
                        + " has attached; use an address from its attach");
            }
        }
    }

    private void finish(WindowRequest started) {
        window.awaitUninterruptibly(started, call, target);
        Epochs.throwIf(window.waiter.failureOf(started, target.describe(call)));
        try {
            if (!Objects.equals(retained.result(), op.result())) {
                copyResult();
            }
        } catch (IllegalStateException cutShort) {
            throw copyFailure(cutShort);
        }
    }

    private void copyResult() {
        Objects.requireNonNull(sent.result()).copyTo(Objects.requireNonNull(op.result()), op.length());
    }

    private boolean needsStaging(@Nullable BufferRef buffer) {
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

    /**
     * Finds out whether a file lies behind memory that a transport could use in place. The memory remembers the answer,
     * which is too slow to get under the lock. Short accesses, and those within the host, do without until then.
     */
    private void probe(@Nullable BufferRef buffer) {
        if (buffer == null || buffer.memory.lifetime() != Memory.Lifetime.STABLE) {
            return;
        }
        if (buffer.memory instanceof RegisteredMemory
                || (op.length() > RemoteMemory.REUSABLE_LENGTH
                        && !window.collectives.rank.sharesMemoryWith(target.rank))) {
            var _ = buffer.memory.isMappedFile();
        }
    }

    /** A transport would pass the address of registered memory to C code, which crashes if a file is cut short. */
    private static boolean isRegisteredFile(@Nullable BufferRef buffer) {
        return buffer != null && buffer.memory instanceof RegisteredMemory && buffer.memory.isMappedFile();
    }

    /** Puts copies in place of the buffers that need them, or fails the access and returns false. */
    private boolean tryStage() {
        BufferRef source = op.source();
        try {
            sent = op.with(
                    source != null && needsStaging(source) ? BufferRef.of(RmaOp.read(source, op.length())) : source,
                    needsStaging(op.result()) ? BufferRef.of(new byte[(int) op.length()]) : op.result());
            isStaged = true;
        } catch (IllegalStateException | AcceleratorException e) {
            if (source != null && source.confined) {
                throw copyFailure(e);
            }
            window.locked(() -> report(localFailure(e)));
        }
        return isStaged;
    }

    private Failure localFailure(RuntimeException cause) {
        return new Failure(CompletionStatus.BUFFER_FREED, target.rank, String.valueOf(cause.getMessage()));
    }

    private MpiException copyFailure(RuntimeException cause) {
        return new MpiException(window.waiter.subject(target.describe(call)) + " failed: " + cause.getMessage(), cause);
    }
}
