package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The user's native memory, for as long as it is explicitly registered. An arena that holds it is kept open. */
public final class RegisteredMemory extends RangeMemory {
    private final @Nullable ArenaPin pin;

    /**
     * Wraps the part of {@code whole} that begins at {@code start} and that {@code range} describes.
     *
     * @param whole native, and not confined
     */
    public RegisteredMemory(Memory whole, long start, BufferRange range) {
        super(whole, start, range);
        this.pin = whole.lifetime() == Lifetime.STABLE ? null : ArenaPin.on(Objects.requireNonNull(whole.segment()));
        whole.retain();
    }

    @Override
    void free(boolean byOwner) {
        if (pin != null) {
            pin.release();
        }
        whole.release();
    }
}
