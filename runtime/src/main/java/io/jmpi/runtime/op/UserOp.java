package io.jmpi.runtime.op;

import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.TypeMap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A user's function on a type. It sees elements as they lie in a buffer, gaps and all. */
public record UserOp(Reduction reduction, TypeMap type, Body body) implements TypedOp {
    /** Bounds the memory in which elements with gaps are laid out, unless one alone needs more. */
    private static final long BATCH_BYTES = 256 << 10;

    private static final long ALIGNMENT = 64;
    private static final ScopedValue<Body> RUNNING = ScopedValue.newInstance();

    /** Sets {@code right[i] = left[i] op right[i]}. */
    @FunctionalInterface
    public interface Body {
        void combine(MemorySegment left, MemorySegment right, long count);
    }

    /** Wraps what the user's function has thrown. */
    public static final class OperatorException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        OperatorException(Throwable cause) {
            super("its operator threw " + cause, cause);
        }
    }

    /** Whether the calling thread is inside a user's function. */
    public static boolean isRunning() {
        return RUNNING.isBound();
    }

    @Override
    public long elementBytes() {
        return type.layout().size();
    }

    @Override
    public long workingBytes() {
        return elementBytes();
    }

    /** Combines packed elements in native memory into {@code right}. */
    public void combine(MemorySegment left, MemorySegment right, long count) {
        if (type.isDense()) {
            call(left, right, count);
            return;
        }
        long batch = Math.clamp(BATCH_BYTES / Math.max(1, type.extent()), 1, count);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment laidLeft = arena.allocate(roomFor(batch), ALIGNMENT);
            MemorySegment laidRight = arena.allocate(roomFor(batch), ALIGNMENT);
            for (long done = 0; done < count; done += batch) {
                long part = Math.min(batch, count - done);
                Layout layout = type.times(part).layout();
                long skipped = done * elementBytes();
                layout.walk(0, 0, layout.size(), skipped, (at, packed, length) -> {
                    MemorySegment.copy(left, packed, laidLeft, at, length);
                    MemorySegment.copy(right, packed, laidRight, at, length);
                });
                call(laidLeft.asSlice(0, roomFor(part)), laidRight.asSlice(0, roomFor(part)), part);
                layout.walk(
                        0,
                        0,
                        layout.size(),
                        skipped,
                        (at, packed, length) -> MemorySegment.copy(laidRight, at, right, packed, length));
            }
        }
    }

    private long roomFor(long count) {
        return Math.max(count * type.extent(), type.times(count).reach().end());
    }

    private void call(MemorySegment left, MemorySegment right, long count) {
        try {
            ScopedValue.where(RUNNING, body).run(() -> body.combine(left.asReadOnly(), right, count));
        } catch (Throwable thrown) {
            throw new OperatorException(thrown);
        }
    }
}
