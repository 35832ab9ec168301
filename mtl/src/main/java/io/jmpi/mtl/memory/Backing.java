package io.jmpi.mtl.memory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Finds out whether a file lies behind some native memory. A segment does not say: one that has been through a
 * {@code FloatBuffer} has forgotten that it is mapped. The kernel takes most of a millisecond to answer, so it is asked
 * only about memory that is copied much. Threads may race on it.
 */
final class Backing {
    private static final long WORTH_ASKING = 16 << 20;

    /** What a short copy counts for, so that a few hundred of them are enough. */
    private static final long LEAST_WEIGHT = 64 << 10;

    private static final int INODE_FIELD = 4;

    private final long start;
    private final long end;
    private long copied;
    private boolean asked;
    private boolean anonymous;

    Backing(long address, long length) {
        this.start = address;
        this.end = address + length;
    }

    /** Learns of a copy, and returns whether the memory is known to have no file behind it. */
    boolean isAnonymous(long copyLength) {
        if (!asked) {
            copied += Math.max(copyLength, LEAST_WEIGHT);
            if (copied >= WORTH_ASKING) {
                asked = true;
                anonymous = liesInAnonymousMappings();
            }
        }
        return anonymous;
    }

    private boolean liesInAnonymousMappings() {
        long covered = start;
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/maps"), ISO_8859_1)) {
                int dash = line.indexOf('-');
                long to = Long.parseUnsignedLong(line, dash + 1, line.indexOf(' '), 16);
                if (to > covered && covered < end) {
                    if (Long.parseUnsignedLong(line, 0, dash, 16) > covered
                            || !line.split(" ", -1)[INODE_FIELD].equals("0")) {
                        return false;
                    }
                    covered = to;
                }
            }
        } catch (IOException | IndexOutOfBoundsException | NumberFormatException unknown) {
            return false;
        }
        return covered >= end;
    }
}
