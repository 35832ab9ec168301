package io.jmpi.runtime.coll.sm;

import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollExecutor;
import org.jspecify.annotations.Nullable;

/** Runs the stages of a collective one after another. */
final class StagedExecutor implements CollExecutor {
    private final CollExecutor[] stages;

    /** The stage that is under way, or the last. */
    private int current;

    StagedExecutor(CollExecutor[] stages) {
        this.stages = stages;
    }

    @Override
    public boolean isShort() {
        return false;
    }

    @Override
    public void begin() {
        current = 0;
        for (CollExecutor stage : stages) {
            stage.begin();
        }
    }

    @Override
    public boolean advance() {
        while (stages[current].advance()) {
            if (current == stages.length - 1) {
                return true;
            }
            // The next stage may need the scratch memory that this one has.
            stages[current++].release();
        }
        return false;
    }

    @Override
    public @Nullable Awaitable awaited() {
        return stages[current].awaited();
    }

    @Override
    public int awaitedPeer() {
        return stages[current].awaitedPeer();
    }

    @Override
    public long position() {
        return stages[current].position() * stages.length + current;
    }

    @Override
    public void cancel() {
        stages[current].cancel();
    }

    @Override
    public boolean drain() {
        return stages[current].drain();
    }

    @Override
    public void release() {
        for (int stage = current; stage < stages.length; stage++) {
            stages[stage].release();
        }
    }
}
