package io.jmpi.runtime.codec;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A value cannot be written, or bytes cannot be read. On its way out, it learns where in the value that happened. */
final class CodecFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_STEPS_SHOWN = 12;

    /** From the innermost to the outermost. */
    private final transient List<String> steps = new ArrayList<>();

    /** The problem is the rest of a sentence about a part of the value, as in "is null". */
    CodecFailure(String problem) {
        this(problem, null);
    }

    CodecFailure(String problem, @Nullable Throwable cause) {
        super(problem, cause, false, false);
    }

    /** For bytes that no {@link ValueWriter} has written for this type. */
    static CodecFailure corrupt(String finding) {
        return new CodecFailure("is corrupt: " + finding);
    }

    /** The failure itself, or one for what the program's own code threw, such as a list's iterator. */
    static CodecFailure of(RuntimeException thrown) {
        return thrown instanceof CodecFailure failure ? failure : new CodecFailure("threw " + thrown, thrown);
    }

    /** For what a record's accessor threw. */
    static CodecFailure inAccessor(Throwable thrown) {
        return thrownBy("cannot be read: its accessor", thrown);
    }

    /** For what a record's constructor threw. */
    static CodecFailure inConstructor(String record, Throwable thrown) {
        return thrownBy("cannot be made: the constructor of " + record, thrown);
    }

    private static CodecFailure thrownBy(String culprit, Throwable thrown) {
        if (thrown instanceof VirtualMachineError error) {
            throw error;
        }
        return new CodecFailure(culprit + " threw " + thrown, thrown);
    }

    /** Adds a step of the path, such as {@code .name} or {@code [3]}. */
    CodecFailure at(String step) {
        steps.add(step);
        return this;
    }

    /** Such as {@code value.items[3] is null}. */
    String explain() {
        List<String> path = steps.reversed();
        return path.size() <= MAX_STEPS_SHOWN
                ? "value" + String.join("", path) + " " + getMessage()
                : "value" + String.join("", path.subList(0, MAX_STEPS_SHOWN)) + " (and "
                        + (path.size() - MAX_STEPS_SHOWN) + " more steps) " + getMessage();
    }
}
