package io.jmpi.compat.data;

import java.util.List;

/**
 * The basic elements of a datatype, in the order in which they travel.
 *
 * @param runs empty for a single basic element, or for none
 */
public record Signature(long bytes, long elements, List<Run> runs) {
    /** What {@link #elementsIn} returns for bytes that end inside an element. */
    public static final long BROKEN = -1;

    /** Copies of one signature. */
    record Run(long count, Signature item) {}

    static Signature basic(int bytes) {
        return new Signature(bytes, 1, List.of());
    }

    static Signature of(List<Run> runs) {
        long bytes = 0;
        long elements = 0;
        for (Run run : runs) {
            bytes += run.count * run.item.bytes;
            elements += run.count * run.item.elements;
        }
        return new Signature(bytes, elements, runs);
    }

    Signature times(long count) {
        return of(List.of(new Run(count, this)));
    }

    /** How many basic elements a message of that length holds. */
    public long elementsIn(long length) {
        if (bytes == 0) {
            return 0;
        }
        long found = length / bytes * elements;
        long rest = length % bytes;
        for (Run run : runs) {
            if (rest < run.count * run.item.bytes) {
                long within = run.item.elementsIn(rest);
                return within == BROKEN ? BROKEN : found + within;
            }
            rest -= run.count * run.item.bytes;
            found += run.count * run.item.elements;
        }
        return rest == 0 ? found : BROKEN;
    }

    /** The length of a message of that many basic elements. */
    public long lengthOf(long count) {
        if (elements == 0) {
            return 0;
        }
        long length = count / elements * bytes;
        long rest = count % elements;
        for (Run run : runs) {
            if (rest < run.count * run.item.elements) {
                return length + run.item.lengthOf(rest);
            }
            rest -= run.count * run.item.elements;
            length += run.count * run.item.bytes;
        }
        return length;
    }
}
