package io.jmpi.runtime.coll.plan;

/**
 * All that the schedule of a call depends on, unless its blocks differ in length.
 *
 * @param count of the vector, or of this rank's block if the collective has one for each
 * @param in where the input starts, which in place is in the buffer of the output, or the other way round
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
