package io.jmpi.runtime.codec;

import java.util.List;
import java.util.Optional;

/** An {@link Optional}: whether it has a value, and then that value. */
final class OptionalFormat extends Format {
    private final Format present;

    OptionalFormat(Format present) {
        super(Optional.class, nameOf(Optional.class, List.of(present)));
        this.present = present;
    }

    @Override
    void write(ValueWriter out, Object value) {
        Optional<?> optional = (Optional<?>) value;
        out.enter(value);
        out.writeBoolean(optional.isPresent());
        if (optional.isPresent()) {
            present.write(out, optional.get());
        }
        out.leave();
    }

    @Override
    Object read(ValueReader in) {
        in.enter();
        Object value = in.readBoolean() ? present.read(in) : null;
        in.leave();
        return Optional.ofNullable(value);
    }

    @Override
    void describe(Fingerprint fingerprint) {
        fingerprint.add("Optional");
        present.describe(fingerprint);
    }
}
