package io.jmpi.runtime.coll.schedule;

import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.DeviceScratch;
import io.jmpi.runtime.coll.DeviceWait;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps on the host, where a device has no kernel for them. A step goes through pinned memory in chunks. While the
 * CPU works on one chunk, the device copies the operands of the next ones out, and the results of the earlier ones in.
 */
final class StagedSteps implements DeviceSteps {
    private static final int CHUNKS_AT_ONCE = 4;

    private final CollRun run;
    private final LocalSteps local;
    private final DeviceScratch pool;
    private final ArrayDeque<Chunk> chunks = new ArrayDeque<>(CHUNKS_AT_ONCE);

    private @Nullable Step step;

    /** How many elements of the step have been given to chunks. */
    private long begun;

    /** The copies of the oldest chunk. Other threads poll it while a step works without the lock. */
    private volatile @Nullable DeviceWait awaited;

    StagedSteps(CollRun run, LocalSteps local) {
        this.run = run;
        this.local = local;
        this.pool = run.comm.resources.deviceScratch;
    }

    @Override
    public boolean start(Step next) {
        if (next.count() == 0 || tryCopyOnDevice(next)) {
            return finish();
        }
        if (widestOf(next) > StagingPool.MAX_BYTES) {
            // One element of a user's operator can be longer than a chunk.
            return run.runUnlocked(() -> local.run(next));
        }
        step = next;
        begun = 0;
        return finish();
    }

    @Override
    public boolean finish() {
        if (step == null && chunks.isEmpty()) {
            return true;
        }
        DeviceWait wait = awaited;
        return (wait == null || wait.isDone()) && run.runUnlocked(this::work) && chunks.isEmpty();
    }

    @Override
    public @Nullable Awaitable awaited() {
        return awaited;
    }

    @Override
    public boolean drain() {
        while (!chunks.isEmpty() && chunks.element().copies.isDone()) {
            chunks.remove().release();
        }
        awaited = chunks.isEmpty() ? null : chunks.element().copies;
        return chunks.isEmpty();
    }

    @Override
    public void release() {
        while (!chunks.isEmpty()) {
            chunks.remove().release();
        }
    }

    private boolean tryCopyOnDevice(Step copy) {
        BufferOffset from = copy.left();
        BufferOffset to = copy.result();
        if (copy.combines() || !Copier.isBetweenDevices(local.memory(from), local.memory(to))) {
            return false;
        }
        Chunk whole = new Chunk(copy);
        whole.copies.add(Copier.startBetweenDevices(
                local.memory(from),
                local.offset(from),
                local.memory(to),
                local.offset(to),
                copy.count() * from.width()));
        whole.computed = true;
        chunks.add(whole);
        awaited = whole.copies;
        return true;
    }

    /** Does all that can be done without waiting for a device. */
    private void work() {
        do {
            beginChunks();
            for (Chunk chunk : chunks) {
                if (!chunk.computed) {
                    if (!chunk.copies.hasSucceeded()) {
                        break;
                    }
                    chunk.compute();
                }
            }
        } while (endChunks());
        awaited = chunks.isEmpty() ? null : chunks.element().copies;
    }

    private void beginChunks() {
        for (Step whole = step; whole != null && chunks.size() < CHUNKS_AT_ONCE; whole = step) {
            long count = Math.min(StagingPool.MAX_BYTES / widestOf(whole), whole.count() - begun);
            Chunk chunk = new Chunk(new Step(
                    whole.combines() ? Step.Action.COMBINE : Step.Action.COPY,
                    whole.left().plus(begun),
                    whole.right().plus(begun),
                    whole.result().plus(begun),
                    count));
            chunks.add(chunk);
            begun += count;
            step = begun < whole.count() ? whole : null;
            chunk.load();
        }
    }

    /** Returns whether any chunk has ended. */
    private boolean endChunks() {
        int before = chunks.size();
        while (!chunks.isEmpty()
                && chunks.element().computed
                && chunks.element().copies.hasSucceeded()) {
            chunks.remove().release();
        }
        return chunks.size() < before;
    }

    private static long widestOf(Step step) {
        return Math.max(
                Math.max(step.left().width(), step.right().width()),
                step.result().width());
    }

    /** A part of a step, with pinned memory in place of each operand or result that lies on a device. */
    private final class Chunk {
        final DeviceWait copies = new DeviceWait();
        boolean computed;

        private final Step part;
        private final List<StagingBuffer> buffers = new ArrayList<>(3);
        private BufferOffset left;
        private BufferOffset right;

        Chunk(Step part) {
            this.part = part;
            this.left = part.left();
            this.right = part.right();
        }

        void load() {
            left = load(left);
            right = part.combines() ? load(right) : right;
        }

        void compute() {
            BufferOffset result = part.result();
            Memory target = local.memory(result);
            BufferOffset staged = target.isOnDevice() ? pinnedFor(result) : result;
            local.run(new Step(part.action(), left, right, staged, part.count()));
            if (target.isOnDevice()) {
                copies.add(target.startCopyFrom(staged.offset(), local.offset(result), bytesOf(result)));
            }
            computed = true;
        }

        void release() {
            copies.reset();
            buffers.forEach(pool::give);
        }

        private BufferOffset load(BufferOffset operand) {
            Memory source = local.memory(operand);
            if (!source.isOnDevice()) {
                return operand;
            }
            BufferOffset staged = pinnedFor(operand);
            copies.add(source.startCopyTo(local.offset(operand), staged.offset(), bytesOf(operand)));
            return staged;
        }

        private BufferOffset pinnedFor(BufferOffset at) {
            buffers.add(pool.takePinned(local.memory(at).location(), bytesOf(at)));
            return LocalSteps.atAddress(buffers.getLast().address(), at);
        }

        private long bytesOf(BufferOffset at) {
            return part.count() * at.width();
        }
    }
}
