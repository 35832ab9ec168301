package io.jmpi.runtime.coll.plan;

/**
 * The shape of a call. Its schedule depends on nothing else, unless its blocks differ in length.
 *
 * @param count of the vector, or of this rank's block if the collective has one for each
 * @param in where the input starts. In a call that works in place, it names the same buffer as {@code out}
 */
public record ScheduleKey(
        Collective collective,
        long count,
        int root,
        BufferOffset in,
        BufferOffset out,
        long workingBytes,
        boolean commutative) {
    /** Written out because a record's own method takes milliseconds to link, and every job would wait for that. */
    public boolean isSameAs(ScheduleKey other) {
        return collective == other.collective
                && count == other.count
                && root == other.root
                && in.isAt(other.in)
                && out.isAt(other.out)
                && in.width() == other.in.width()
                && workingBytes == other.workingBytes
                && commutative == other.commutative;
    }
}
