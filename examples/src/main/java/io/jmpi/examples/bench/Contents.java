package io.jmpi.examples.bench;

import io.jmpi.Datatype;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Gives the CPU access to a buffer's bytes, through a copy if they are on a device. */
final class Contents {
    private Contents() {}

    /** {@code writer} must set every byte. */
    static void write(MpiBuffer buffer, Consumer<MemorySegment> writer) {
        if (!isOnDevice(buffer)) {
            writer.accept(buffer.segment());
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment copy = arena.allocate(buffer.byteSize());
            writer.accept(copy);
            buffer.copyFrom(MpiBuffer.of(copy, Datatype.BYTE));
        }
    }

    static boolean test(MpiBuffer buffer, Predicate<MemorySegment> condition) {
        if (!isOnDevice(buffer)) {
            return condition.test(buffer.segment());
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment copy = arena.allocate(buffer.byteSize());
            buffer.copyTo(MpiBuffer.of(copy, Datatype.BYTE));
            return condition.test(copy);
        }
    }

    /** Managed memory counts, since its pages would move to the host if the CPU touched them. */
    private static boolean isOnDevice(MpiBuffer buffer) {
        return buffer.kind() == MemoryKind.DEVICE || buffer.kind() == MemoryKind.UNIFIED;
    }
}
