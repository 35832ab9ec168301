package io.jmpi.runtime.codec;

import java.nio.charset.StandardCharsets;

/**
 * A string: its length, whether its chars take two bytes each, and the chars. This is not UTF-8, which has no form for
 * an unpaired surrogate.
 */
final class StringFormat extends Format {
    StringFormat() {
        super(String.class, "String");
    }

    @Override
    boolean isLeaf() {
        return true;
    }

    @Override
    void write(ValueWriter out, Object value) {
        String text = (String) value;
        int length = text.length();
        int allBits = 0;
        for (int i = 0; i < length; i++) {
            allBits |= text.charAt(i);
        }
        boolean wide = allBits > 0xff;
        out.writeCount(length);
        out.writeBoolean(wide);
        if (wide) {
            out.advanceAsBuffer((long) length * Character.BYTES).asCharBuffer().put(text);
            return;
        }
        int at = out.advance(length);
        byte[] bytes = out.array();
        for (int i = 0; i < length; i++) {
            bytes[at + i] = (byte) text.charAt(i);
        }
    }

    @Override
    Object read(ValueReader in) {
        int length = in.readCount();
        return in.readBoolean()
                ? in.advanceAsBuffer((long) length * Character.BYTES)
                        .asCharBuffer()
                        .toString()
                : new String(in.bytes, in.advance(length), length, StandardCharsets.ISO_8859_1);
    }
}
