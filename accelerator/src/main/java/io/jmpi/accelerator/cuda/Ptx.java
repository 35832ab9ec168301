package io.jmpi.accelerator.cuda;

import java.util.HashMap;
import java.util.Map;

/** Builds the text of one kernel from templates, in which <code>${name}</code> stands for a value. */
final class Ptx {
    /** The threads of a block, in every kernel. */
    static final int THREADS = 256;

    private final StringBuilder text = new StringBuilder();
    private final Map<String, String> values = new HashMap<>();

    /** Every driver since CUDA 9 knows this version, and compiles it for any GPU from Maxwell on. */
    Ptx() {
        set("threads", THREADS).add("""
                .version 6.0
                .target sm_50
                .address_size 64

                """);
    }

    /** The value holds for all later templates, until it is set again. */
    Ptx set(String name, Object value) {
        values.put(name, value.toString());
        return this;
    }

    Ptx add(String template) {
        int done = 0;
        for (int start; (start = template.indexOf("${", done)) >= 0; ) {
            int end = template.indexOf('}', start);
            String name = template.substring(start + 2, end);
            String value = values.get(name);
            if (value == null) {
                throw new IllegalStateException("a template uses " + name + ", which has no value");
            }
            text.append(template, done, start).append(value);
            done = end + 1;
        }
        text.append(template, done, template.length());
        if (!template.endsWith("\n")) {
            text.append('\n');
        }
        return this;
    }

    /** Adds a template once for each value of <code>${i}</code> from 0. */
    Ptx repeat(int times, String template) {
        for (int i = 0; i < times; i++) {
            set("i", i).add(template);
        }
        return this;
    }

    /** The operand for {@code length} numbered registers: one alone, or a vector in braces. */
    static String registers(String prefix, int first, int length) {
        StringBuilder list = new StringBuilder(prefix).append(first);
        for (int i = 1; i < length; i++) {
            list.append(", ").append(prefix).append(first + i);
        }
        return length == 1 ? list.toString() : "{" + list + "}";
    }

    /** The suffix of a load or store of that many words of that many bytes, such as {@code v4.b32}. */
    static String shape(int words, int bytes) {
        return (words == 1 ? "b" : "v" + words + ".b") + bytes * Byte.SIZE;
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
