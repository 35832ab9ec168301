package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Zeroed native words for the structs and results of a few calls, named by their index. */
public final class CallArgs implements AutoCloseable {
    public static final int WORDS = 32;

    private final Arena arena = Arena.ofConfined();
    private final MemorySegment words = arena.allocate(JAVA_LONG, WORDS);

    public long address(int word) {
        return words.address() + (long) word * Long.BYTES;
    }

    public long get(int word) {
        return words.getAtIndex(JAVA_LONG, word);
    }

    /** The {@code int} at the start of a word. */
    public int first(int word) {
        return words.getAtIndex(JAVA_INT, 2L * word);
    }

    /** The {@code int} that follows that one. */
    public int second(int word) {
        return words.getAtIndex(JAVA_INT, 2L * word + 1);
    }

    /** Returns the word's address. */
    public long set(int word, long value) {
        words.setAtIndex(JAVA_LONG, word, value);
        return address(word);
    }

    /** Stores two {@code int}s in a word, and returns its address. */
    public long set(int word, int first, int second) {
        words.setAtIndex(JAVA_INT, 2L * word, first);
        words.setAtIndex(JAVA_INT, 2L * word + 1, second);
        return address(word);
    }

    @Override
    public void close() {
        arena.close();
    }
}
