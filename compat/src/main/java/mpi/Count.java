package mpi;

import org.jspecify.annotations.Nullable;

/** A 64-bit number of elements ({@code MPI_Count}), which can be changed. */
@SuppressWarnings("ComparableType") // Open MPI's is a raw Comparable.
public final class Count implements Comparable<Object> {
    private long count;

    /**
     * Wraps a number.
     *
     * @param count the number
     */
    public Count(long count) {
        this.count = count;
    }

    /**
     * Unwraps the number.
     *
     * @return the number
     */
    public long getCount() {
        return count;
    }

    /**
     * Replaces the number.
     *
     * @param count the new number
     */
    public void setCount(long count) {
        this.count = count;
    }

    /**
     * Compares this count with an object.
     *
     * @param obj any object, or null
     * @return true if it is a {@code Count} of the same number
     */
    @Override
    public boolean equals(@Nullable Object obj) {
        return obj instanceof Count other && count == other.count;
    }

    /**
     * Hashes the number.
     *
     * @return the same as {@code Long.hashCode} of it
     */
    @Override
    public int hashCode() {
        return Long.hashCode(count);
    }

    /**
     * Orders counts by their numbers.
     *
     * @param obj another {@code Count}
     * @return a negative number, zero or a positive number, if this one is less, equal or greater
     * @throws ClassCastException if {@code obj} is not a {@code Count}
     */
    @Override
    public int compareTo(Object obj) {
        return Long.compare(count, ((Count) obj).count);
    }
}
