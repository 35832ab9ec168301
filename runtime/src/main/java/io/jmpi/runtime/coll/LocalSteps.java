package io.jmpi.runtime.coll;

import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.memory.AccessFaults;
import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.coll.plan.Step;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Kernels;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one run of a collective, and the steps that need no peer. Kernels work on the user's buffers where they
 * can. Anything else passes through stages at the end of the scratch memory: device memory, derived types, 16-bit
 * floats, mapped files, and the operands of a user's function.
 */
final class LocalSteps {
    /** Three of these stay in a core's cache. */
    private static final long STAGE_BYTES = 128 << 10;

    private static final int STAGES = 3;
    static final long CACHE_LINE = 64;

    /** For a step of this many elements, it pays to ask the operating system whether a buffer is a mapped file. */
    private static final long COUNT_WORTH_ASKING = 64 << 10;

    /** An area whose offsets are addresses. */
    private static final int RAW = -2;

    private static final Memory RAW_MEMORY = new SegmentMemory(NativeMemory.view(0, Long.MAX_VALUE));

    final Memory scratch;
    private final Call call;

    /** The segments that kernels may touch, by area from {@link #RAW} on. Once set, one stays, so threads may race. */
    private final @Nullable MemorySegment[] hostSegments;

    /** The width of an element as the arithmetic wants it. */
    private final long workingBytes;

    /** How many elements a stage holds. */
    private final long stageCount;

    LocalSteps(Call call, Memory scratch) {
        this.call = call;
        this.hostSegments = new MemorySegment[call.areas.length - RAW];
        this.workingBytes = call.arithmetic == null ? 0 : call.arithmetic.workingBytes();
        this.scratch = scratch;
        this.stageCount = stageCount(call.schedule, call.arithmetic);
    }

    static long scratchBytes(Schedule schedule, @Nullable TypedOp arithmetic) {
        return schedule.scratchBytes() + (arithmetic == null ? 0 : STAGES * stageBytes(schedule, arithmetic));
    }

    Memory memory(BufferOffset place) {
        return place.area() >= 0
                ? call.areas[place.area()].memory
                : place.area() == BufferOffset.SCRATCH ? scratch : RAW_MEMORY;
    }

    long offset(BufferOffset place) {
        return place.area() >= 0 ? call.areas[place.area()].offset + place.offset() : place.offset();
    }

    void copy(BufferOffset from, BufferOffset to, long count) {
        if (from.partial() == to.partial() || !(call.arithmetic instanceof BuiltInOp arithmetic)) {
            move(from, to, count);
            return;
        }
        for (long done = 0; done < count; done += stageCount) {
            convert(arithmetic, from.plus(done), to.plus(done), Math.min(stageCount, count - done));
        }
    }

    void combine(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        if (call.arithmetic instanceof BuiltInOp arithmetic && isReady(left) && isReady(right) && isReady(result)) {
            compute(arithmetic, left, right, result, count);
            return;
        }
        for (long done = 0; done < count; done += stageCount) {
            combineStaged(left.plus(done), right.plus(done), result.plus(done), Math.min(stageCount, count - done));
        }
    }

    /**
     * Whether the operand that a step receives should be combined wherever the engine finds it, on any thread that
     * polls. That pays if it can be read in the peer's shared heap, which is likely if ours lies in our own.
     */
    boolean combinesOnArrival(Step step) {
        BufferOffset own = step.kind() == Step.Kind.RECEIVE_LEFT ? step.right() : step.left();
        return call.arithmetic instanceof BuiltInOp
                && memory(own) instanceof AllocatedMemory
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
                BufferOffset own = step.kind() == Step.Kind.RECEIVE_LEFT ? step.right() : step.left();
                BufferOffset incoming =
                        new BufferOffset(RAW, address, width, step.landing().partial());
                boolean interrupted = Thread.currentThread().isInterrupted();
                try {
                    combine(own.plus(skipped), incoming, step.result().plus(skipped), length / width);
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

    /** The stages are locked, since another thread may be running a {@link #combiner} in them. */
    private synchronized void convert(BuiltInOp arithmetic, BufferOffset from, BufferOffset to, long count) {
        if (to.partial()) {
            widen(from, to, count);
        } else {
            move(from, stage(1), count);
            finish(arithmetic, stage(1), to, count);
        }
    }

    private synchronized void combineStaged(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        switch (Objects.requireNonNull(call.arithmetic)) {
            case BuiltInOp arithmetic -> {
                BufferOffset target = isReady(result) ? result : stage(1);
                compute(arithmetic, ready(left, 0, count), ready(right, 1, count), target, count);
                if (result.partial()) {
                    move(target, result, count);
                } else if (target.partial()) {
                    finish(arithmetic, target, result, count);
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

    private void compute(BuiltInOp arithmetic, BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        arithmetic.combine(
                segment(left), offset(left), segment(right), offset(right), segment(result), offset(result), count);
        if (!result.partial()) {
            arithmetic.finish(segment(result), offset(result), count, call.schedule.contributors());
        }
    }

    /** The operand where a kernel can read it: in its place, or else in that stage. */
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

    /** Makes the user's result of partial results in a stage, which it spoils. */
    private void finish(BuiltInOp arithmetic, BufferOffset staged, BufferOffset elements, long count) {
        arithmetic.finish(segment(staged), offset(staged), count, call.schedule.contributors());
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
        if (from.area() == to.area() && from.offset() == to.offset()) {
            return;
        }
        if (to.area() == BufferOffset.SCRATCH) {
            memory(from).copyTo(offset(from), scratch.address() + to.offset(), length);
        } else if (from.area() == BufferOffset.SCRATCH) {
            memory(to).copyFrom(scratch.address() + from.offset(), offset(to), length);
        } else {
            Copier.copy(memory(from), offset(from), memory(to), offset(to), length);
        }
    }

    private boolean isReady(BufferOffset place) {
        return place.width() == workingBytes && isInHost(place);
    }

    /**
     * Whether a kernel may touch the memory. It may not touch a mapped file, since compiled vector code crashes the JVM
     * if the file has been cut short. Short steps take the stages until the memory is known to be no such file.
     */
    private boolean isInHost(BufferOffset place) {
        int index = place.area() - RAW;
        if (hostSegments[index] == null && isInHost(memory(place))) {
            hostSegments[index] = memory(place).segment();
        }
        return hostSegments[index] != null;
    }

    private boolean isInHost(Memory memory) {
        return memory.segment() != null
                && !memory.isOnDevice()
                && (memory.suitsBulk(Memcpy.MIN_LENGTH)
                        || (call.schedule.longestStep() >= COUNT_WORTH_ASKING && !memory.isMappedFile()));
    }

    private MemorySegment segment(BufferOffset place) {
        MemorySegment known = hostSegments[place.area() - RAW];
        return known != null ? known : Objects.requireNonNull(memory(place).segment());
    }

    private MemorySegment slice(BufferOffset place, long count) {
        return segment(place).asSlice(offset(place), count * place.width());
    }

    private ElementType half() {
        return ((BuiltInOp) Objects.requireNonNull(call.arithmetic)).type().first;
    }

    private BufferOffset stage(int number) {
        return new BufferOffset(
                BufferOffset.SCRATCH,
                stageOffset(number),
                Objects.requireNonNull(call.arithmetic).workingBytes(),
                true);
    }

    private BufferOffset stageLike(BufferOffset elements) {
        return new BufferOffset(BufferOffset.SCRATCH, stageOffset(STAGES - 1), elements.width(), false);
    }

    private long stageOffset(int number) {
        return call.schedule.scratchBytes()
                + number * stageBytes(call.schedule, Objects.requireNonNull(call.arithmetic));
    }

    private static long stageCount(Schedule schedule, @Nullable TypedOp arithmetic) {
        long count = schedule.longestStep();
        return arithmetic == null || count * arithmetic.workingBytes() <= STAGE_BYTES
                ? Math.max(1, count)
                : Math.max(1, STAGE_BYTES / arithmetic.workingBytes());
    }

    private static long stageBytes(Schedule schedule, TypedOp arithmetic) {
        return (stageCount(schedule, arithmetic) * arithmetic.workingBytes() + CACHE_LINE - 1) & -CACHE_LINE;
    }
}
