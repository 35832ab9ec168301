package io.jmpi.btl.memory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.sys.Memcpy;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a file lies behind some native memory, since a file can be cut short. A segment does not always
 * say: one that has been through a {@code FloatBuffer} has forgotten that it is mapped. The kernel takes most of a
 * millisecond to answer, so it is asked only when a caller must know, or when the memory has been copied much. Threads
 * may race on an instance.
 */
final class MappingProbe {
    private static final long WORTH_ASKING = 16 << 20;
    /** What a copy counts for if {@link Memcpy} would speed it up, so that a few hundred such copies are enough. */
    private static final long LEAST_BULK_WEIGHT = 64 << 10;
    /** What a shorter copy counts for. Knowing would only save it the check for faults. */
    private static final long SHORT_WEIGHT = 1 << 10;

    private static final int INODE_FIELD = 4;

    /** Recent answers, so that a program that wraps the same segments in every call does not ask in every call. */
    private static final @Nullable Anonymous[] RECENT = new Anonymous[64];

    private final MemorySegment segment;
    private final long start;
    private final long end;
    private long copied;
    private Answer answer;

    private enum Answer {
        UNKNOWN,
        ANONYMOUS,
        FILE
    }

    /** Addresses without a file behind them, for as long as a scope lives. */
    private record Anonymous(WeakReference<MemorySegment.Scope> scope, long start, long end) {}

    MappingProbe(MemorySegment segment) {
        this.segment = segment;
        this.start = segment.address();
        this.end = start + segment.byteSize();
        this.answer = segment.isMapped() ? Answer.FILE : Answer.UNKNOWN;
    }

    /** Learns of a copy, and returns whether the memory is known to have no file behind it. */
    boolean isAnonymous(long copyLength) {
        if (answer == Answer.UNKNOWN) {
            copied += copyLength < Memcpy.MIN_LENGTH ? SHORT_WEIGHT : Math.max(copyLength, LEAST_BULK_WEIGHT);
            return copied >= WORTH_ASKING && !isFile();
        }
        return answer == Answer.ANONYMOUS;
    }

    /** Asks the kernel if it must. Memory that the kernel will not speak of counts as a file. */
    boolean isFile() {
        if (answer == Answer.UNKNOWN) {
            answer = isRemembered() || liesInAnonymousMappings() ? Answer.ANONYMOUS : Answer.FILE;
        }
        return answer == Answer.FILE;
    }

    private boolean isRemembered() {
        for (Anonymous known : RECENT) {
            if (known != null && known.start <= start && end <= known.end && known.scope.refersTo(segment.scope())) {
                return true;
            }
        }
        return false;
    }

    private boolean liesInAnonymousMappings() {
        long covered = start;
        // Unlike a channel, this stream is not closed by an interrupt.
        try (BufferedReader maps = new BufferedReader(new FileReader("/proc/self/maps", ISO_8859_1))) {
            for (String line; covered < end && (line = maps.readLine()) != null; ) {
                int dash = line.indexOf('-');
                long to = Long.parseUnsignedLong(line, dash + 1, line.indexOf(' '), 16);
                if (to > covered) {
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
        if (covered < end) {
            return false;
        }
        RECENT[ThreadLocalRandom.current().nextInt(RECENT.length)] =
                new Anonymous(new WeakReference<>(segment.scope()), start, end);
        return true;
    }
}
