package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The user's native memory, for as long as it is explicitly registered. An arena that holds it is kept open. */
public final class RegisteredMemory extends RangeMemory {
    private final Memory whole;
    private final @Nullable ArenaPin hold;

    /**
     * Takes charge of the range of {@code whole} that begins at {@code start} and that {@code span} describes.
     *
     * @param whole native, and not confined
     */
    public RegisteredMemory(Memory whole, long start, BufferRange span) {
        super(whole, start, span);
        this.whole = whole;
        this.hold = whole.lifetime() == Lifetime.STABLE ? null : ArenaPin.on(Objects.requireNonNull(whole.segment()));
        whole.retain();
    }

    @Override
    void free() {
        if (hold != null) {
            hold.release();
        }
        whole.release();
    }
}
