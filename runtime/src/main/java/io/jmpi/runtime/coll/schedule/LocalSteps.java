package io.jmpi.runtime.coll.schedule;

import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.memory.AccessFaults;
import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Step;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Kernels;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NonBlocking;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one run of a collective, and the steps that need no peer. Kernels work on the user's buffers where they
 * can. Anything else passes through stages at the end of the scratch memory: derived types, 16-bit floats, mapped
 * files, and the operands of a user's function. Device memory is the business of {@link DeviceSteps}.
 */
final class LocalSteps {
    /** The index of a buffer whose offsets are addresses. */
    private static final int RAW = -2;

    private static final Memory RAW_MEMORY = new SegmentMemory(NativeMemory.view(0, Long.MAX_VALUE));

    final Memory scratch;
    private final SchedulePlan plan;
    private final CollCall call;

    /** The segments that kernels may touch, by buffer from {@link #RAW} on. Each is set once, so threads may race. */
    private final @Nullable MemorySegment[] hostSegments;

    LocalSteps(SchedulePlan plan, Memory scratch) {
        this.plan = plan;
        this.call = plan.call;
        this.scratch = scratch;
        this.hostSegments = new MemorySegment[call.buffers.length - RAW];
    }

    /** Elements like those at {@code model}, which lie in native memory at that address. */
    static BufferOffset atAddress(long address, BufferOffset model) {
        return new BufferOffset(RAW, address, model.width(), model.partial());
    }

    Memory memory(BufferOffset at) {
        return at.buffer() >= 0 ? call.memoryAt(at) : at.buffer() == BufferOffset.SCRATCH ? scratch : RAW_MEMORY;
    }

    long offset(BufferOffset at) {
        return at.buffer() >= 0 ? call.offsetAt(at) : at.offset();
    }

    /** Runs a copy or a combination, whose operands have arrived. */
    void run(Step step) {
        assert !plan.isSlow || NonBlocking.mayBlock("running a user's operator or waiting for a device");
        BufferOffset left = step.left();
        BufferOffset right = step.right();
        BufferOffset result = step.result();
        long count = step.count();
        if (step.action() == Step.Action.COPY) {
            copy(left, result, count);
        } else if (call.op instanceof BuiltInOp op && isReady(left) && isReady(right) && isReady(result)) {
            compute(op, left, right, result, count);
        } else {
            combineInStages(left, right, result, count);
        }
    }

    /**
     * Whether the operand that a step receives should be combined wherever the engine finds it, on any thread that
     * polls. That pays if it can be read in the peer's shared heap, which is likely if ours lies in our own.
     */
    boolean combinesOnArrival(Step step) {
        return step.combines()
                && !plan.isSlow
                && memory(step.own()) instanceof AllocatedMemory
                && isInHost(step.result());
    }

    /** A buffer to receive that operand into, which combines what it is given and keeps nothing. */
    Memory combiner(Step step) {
        return new Memory() {
            @Override
            public Lifetime lifetime() {
                return call.isConfined() ? Lifetime.CONFINED : Lifetime.CLOSABLE;
            }

            @Override
            public void copyFrom(long address, long offset, long length) {
                long width = step.landing().width();
                long skipped = offset / width;
                BufferOffset incoming = atAddress(address, step.landing());
                boolean interrupted = Thread.currentThread().isInterrupted();
                try {
                    run(new Step(
                            Step.Action.COMBINE,
                            step.own().plus(skipped),
                            incoming,
                            step.result().plus(skipped),
                            length / width));
                } catch (IllegalStateException closed) {
                    throw AccessFaults.translate(closed, interrupted);
                }
            }

            @Override
            public void copyTo(long offset, long address, long length) {
                throw new UnsupportedOperationException("nothing is sent from here");
            }
        };
    }

    private void copy(BufferOffset from, BufferOffset to, long count) {
        if (from.partial() == to.partial() || !(call.op instanceof BuiltInOp op)) {
            move(from, to, count);
            return;
        }
        for (long done = 0; done < count; done += plan.stageCount) {
            convert(op, from.plus(done), to.plus(done), Math.min(plan.stageCount, count - done));
        }
    }

    private void combineInStages(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        for (long done = 0; done < count; done += plan.stageCount) {
            combineStaged(
                    left.plus(done), right.plus(done), result.plus(done), Math.min(plan.stageCount, count - done));
        }
    }

    /** The stages are locked, since another thread may be running a {@link #combiner} in them. */
    private synchronized void convert(BuiltInOp op, BufferOffset from, BufferOffset to, long count) {
        if (to.partial()) {
            widen(from, to, count);
        } else {
            move(from, stage(1), count);
            finish(op, stage(1), to, count);
        }
    }

    private synchronized void combineStaged(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        switch (Objects.requireNonNull(call.op)) {
            case BuiltInOp op -> {
                BufferOffset target = isReady(result) ? result : stage(1);
                compute(op, ready(left, 0, count), ready(right, 1, count), target, count);
                if (result.partial()) {
                    move(target, result, count);
                } else if (target.partial()) {
                    finish(op, target, result, count);
                }
            }
            case UserOp function -> {
                move(left, stage(0), count);
                move(right, stage(1), count);
                function.combine(slice(stage(0), count), slice(stage(1), count), count);
                move(stage(1), result, count);
            }
        }
    }

    private void compute(BuiltInOp op, BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        op.combine(segment(left), offset(left), segment(right), offset(right), segment(result), offset(result), count);
        if (!result.partial()) {
            op.finish(segment(result), offset(result), count, plan.schedule.contributors());
        }
    }

    /** Returns the operand if a kernel can read it where it is, and otherwise copies it to that stage. */
    private BufferOffset ready(BufferOffset operand, int stage, long count) {
        if (isReady(operand)) {
            return operand;
        }
        widen(operand, stage(stage), count);
        return stage(stage);
    }

    private void widen(BufferOffset elements, BufferOffset partials, long count) {
        if (elements.width() == partials.width()) {
            move(elements, partials, count);
            return;
        }
        BufferOffset halves = isInHost(elements) ? elements : stageLike(elements);
        move(elements, halves, count);
        Kernels.widen(half(), segment(halves), offset(halves), segment(partials), offset(partials), count);
    }

    /** Turns the partial results in a stage into the user's elements, and overwrites the stage. */
    private void finish(BuiltInOp op, BufferOffset staged, BufferOffset elements, long count) {
        op.finish(segment(staged), offset(staged), count, plan.schedule.contributors());
        if (elements.width() == staged.width()) {
            move(staged, elements, count);
            return;
        }
        BufferOffset halves = isInHost(elements) ? elements : stageLike(elements);
        Kernels.narrow(half(), segment(staged), offset(staged), segment(halves), offset(halves), count);
        move(halves, elements, count);
    }

    private void move(BufferOffset from, BufferOffset to, long count) {
        long length = count * from.width();
        if (from.isAt(to)) {
            return;
        }
        if (to.buffer() == BufferOffset.SCRATCH) {
            memory(from).copyTo(offset(from), scratch.address() + to.offset(), length);
        } else if (from.buffer() == BufferOffset.SCRATCH) {
            memory(to).copyFrom(scratch.address() + from.offset(), offset(to), length);
        } else {
            Copier.copy(memory(from), offset(from), memory(to), offset(to), length);
        }
    }

    private boolean isReady(BufferOffset at) {
        return at.width() == plan.workingBytes && isInHost(at);
    }

    /**
     * Whether a kernel may touch the memory. It may not touch a mapped file, since compiled vector code crashes the JVM
     * if the file has been cut short. Short steps use the stages until the memory is known not to be a file.
     */
    private boolean isInHost(BufferOffset at) {
        int index = at.buffer() - RAW;
        if (hostSegments[index] == null && isInHost(memory(at))) {
            hostSegments[index] = memory(at).segment();
        }
        return hostSegments[index] != null;
    }

    /** Memory that suits {@code memcpy} is no file. Nor is an array, though it suits that only in a long job. */
    private boolean isInHost(Memory memory) {
        if (memory instanceof ArrayMemory) {
            return true;
        }
        return memory.segment() != null
                && !memory.isOnDevice()
                && (memory.suitsMemcpy(Memcpy.MIN_LENGTH) || (plan.isProbed && !memory.isMappedFile()));
    }

    private MemorySegment segment(BufferOffset at) {
        MemorySegment known = hostSegments[at.buffer() - RAW];
        return known != null ? known : Objects.requireNonNull(memory(at).segment());
    }

    private MemorySegment slice(BufferOffset at, long count) {
        return segment(at).asSlice(offset(at), count * at.width());
    }

    private ElementType half() {
        return ((BuiltInOp) Objects.requireNonNull(call.op)).type().first;
    }

    private BufferOffset stage(int number) {
        return new BufferOffset(BufferOffset.SCRATCH, stageOffset(number), plan.workingBytes, true);
    }

    /** The last stage, as room for 16-bit floats. */
    private BufferOffset stageLike(BufferOffset elements) {
        return new BufferOffset(BufferOffset.SCRATCH, stageOffset(SchedulePlan.STAGES - 1), elements.width(), false);
    }

    private long stageOffset(int number) {
        return plan.schedule.scratchBytes() + number * plan.stageBytes;
    }
}
