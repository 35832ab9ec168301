package io.jmpi.runtime.codec;

import org.jspecify.annotations.Nullable;

/** A type that is marked as nullable: whether there is a value, and then that value. */
final class NullableFormat extends Format {
    private final Format present;

    NullableFormat(Format present) {
        super(present.javaType, "@Nullable " + present.name);
        this.present = present;
    }

    @Override
    void writeOrRefuseNull(ValueWriter out, @Nullable Object value) {
        if (value == null) {
            out.writeBoolean(false);
        } else {
            write(out, value);
        }
    }

    @Override
    void write(ValueWriter out, Object value) {
        out.writeBoolean(true);
        present.write(out, value);
    }

    @Override
    @Nullable
    Object read(ValueReader in) {
        return in.readBoolean() ? present.read(in) : null;
    }

    @Override
    void describe(Fingerprint fingerprint) {
        fingerprint.add("@Nullable");
        present.describe(fingerprint);
    }
}
