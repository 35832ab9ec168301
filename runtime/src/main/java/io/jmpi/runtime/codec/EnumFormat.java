package io.jmpi.runtime.codec;

/** An enum: the number of its constant. The fingerprint covers the constants' names and their order. */
final class EnumFormat extends Format {
    private final Object[] constants;

    EnumFormat(Class<?> type) {
        super(type, type.getSimpleName());
        this.constants = type.getEnumConstants();
    }

    @Override
    boolean isLeaf() {
        return true;
    }

    @Override
    @SuppressWarnings("EnumOrdinal")
    void write(ValueWriter out, Object value) {
        out.writeIndex(((Enum<?>) javaType.cast(value)).ordinal());
    }

    @Override
    Object read(ValueReader in) {
        return constants[in.readIndex(constants.length)];
    }

    @Override
    void describe(Fingerprint fingerprint) {
        fingerprint.add("enum " + name);
        fingerprint.add(constants.length);
        for (Object constant : constants) {
            fingerprint.add(((Enum<?>) constant).name());
        }
    }
}
