package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** Uses a pattern's buffers as a program would, so that every cache line really has to cross between the cores. */
final class Touching implements Pattern {
    private static final int CACHE_LINE = 64;

    private final Pattern pattern;
    private final MemorySegment written;
    private final MemorySegment read;
    private byte digest;

    Touching(Pattern pattern, Slots slots) {
        this.pattern = pattern;
        this.written = slots.options().rewriting ? slots.in().segment() : MemorySegment.NULL;
        this.read = slots.options().reading ? slots.out().segment() : MemorySegment.NULL;
    }

    @Override
    public long messages() {
        return pattern.messages();
    }

    @Override
    public Pattern checkable() {
        return pattern;
    }

    @Override
    public void iterate() {
        write(written, digest);
        pattern.iterate();
        digest = (byte) (sum(read) + 1);
    }

    @Override
    public void prepare(int round) {
        pattern.prepare(round);
    }

    @Override
    public boolean verify(int round) {
        return pattern.verify(round);
    }

    private static void write(MemorySegment memory, byte value) {
        for (long at = 0; at < memory.byteSize(); at += CACHE_LINE) {
            memory.set(JAVA_BYTE, at, value);
        }
    }

    private static int sum(MemorySegment memory) {
        int sum = 0;
        for (long at = 0; at < memory.byteSize(); at += CACHE_LINE) {
            sum += memory.get(JAVA_BYTE, at);
        }
        return sum;
    }
}
