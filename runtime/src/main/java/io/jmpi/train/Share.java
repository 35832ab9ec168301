package io.jmpi.train;

import io.jmpi.MpiBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The range of a model's elements that one rank updates, if the optimizer is sharded. The model's tensors are laid end
 * to end, and cut into one contiguous share for each rank. Of {@code total} elements, the share of rank {@code r}
 * starts at {@code total * r / size}, rounded down. That rule is the same in every version of jmpi.
 *
 * {@snippet :
 * List<MpiBuffer> tensors = List.of(MpiBuffer.of(new float[6]), MpiBuffer.of(new float[4]));
 * Share share = Share.of(tensors, 1, 2); // The second of two ranks has elements 5 to 9.
 * for (Share.Part part : share.parts(tensors)) {
 *     MpiBuffer mine = tensors.get(part.tensor()).slice(part.offset(), part.count());
 * }
 * }
 *
 * @param start the number of elements before the share, in all tensors together
 * @param count the number of its elements, which may be 0
 */
public record Share(long start, long count) {
    /**
     * The elements of one tensor that lie in a share.
     *
     * @param tensor the tensor's index
     * @param offset the index in the tensor of the first of these elements
     * @param count the number of these elements, which is at least 1
     * @param position the index in the share of the first of these elements, and so its index in the optimizer's state
     */
    public record Part(int tensor, long offset, long count, long position) {}

    /**
     * Makes a share from its range. {@link #of(long, int, int)} computes the range of a rank.
     *
     * @param start the number of elements before the share; 0 or more
     * @param count the number of its elements; 0 or more
     * @throws IllegalArgumentException if either number is negative, or their sum overflows a {@code long}
     */
    public Share {
        if (start < 0 || count < 0 || count > Long.MAX_VALUE - start) {
            throw new IllegalArgumentException(
                    "a share cannot have " + count + " elements from " + start + " on; make it with Share.of");
        }
    }

    /**
     * Computes one rank's share of a number of elements. Shares differ in length by one element at most.
     *
     * @param total the number of elements in all shares together; 0 or more
     * @param rank the rank, from 0 to {@code size - 1}
     * @param size the number of ranks; 1 or more
     * @return that rank's share
     * @throws IllegalArgumentException if {@code total} is negative, or {@code rank} is out of range
     */
    public static Share of(long total, int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException(
                    "there is no rank " + rank + " among " + size + "; give a communicator's rank() and size()");
        }
        if (total < 0) {
            throw new IllegalArgumentException("cannot share " + total + " elements; give 0 or more");
        }
        long start = boundary(total, rank, size);
        return new Share(start, boundary(total, rank + 1, size) - start);
    }

    /**
     * Computes one rank's share of a model.
     *
     * @param tensors the model's tensors
     * @param rank the rank, from 0 to {@code size - 1}
     * @param size the number of ranks; 1 or more
     * @return that rank's share of all their elements
     * @throws IllegalArgumentException if {@code rank} is out of range
     */
    public static Share of(List<MpiBuffer> tensors, int rank, int size) {
        return of(tensors.stream().mapToLong(MpiBuffer::count).sum(), rank, size);
    }

    /**
     * Says where the share ends.
     *
     * @return the index of the first element after the share
     */
    public long end() {
        return start + count;
    }

    /**
     * Finds the elements that lie in two shares.
     *
     * @param other the second share
     * @return the common range, whose count is 0 if there is none
     */
    public Share overlap(Share other) {
        long from = Math.max(start, other.start);
        return new Share(from, Math.max(0, Math.min(end(), other.end()) - from));
    }

    /**
     * Says where the share lies in a model's tensors.
     *
     * @param tensors the list that the share was made from
     * @return one part for each tensor that has elements in the share, from the first tensor to the last
     * @throws IllegalArgumentException if the share reaches beyond the last tensor
     */
    public List<Part> parts(List<MpiBuffer> tensors) {
        List<Part> parts = new ArrayList<>();
        long before = 0;
        for (int tensor = 0; tensor < tensors.size(); tensor++) {
            long length = tensors.get(tensor).count();
            Share common = overlap(new Share(before, length));
            if (common.count > 0) {
                parts.add(new Part(tensor, common.start - before, common.count, common.start - start));
            }
            before += length;
        }
        if (end() > before) {
            throw new IllegalArgumentException("the share ends at element " + end() + ", but the tensors have only "
                    + before + "; give the list that the share was made from");
        }
        return List.copyOf(parts);
    }

    /** {@code total * rank / size}, without an overflow. */
    private static long boundary(long total, int rank, int size) {
        return total / size * rank + total % size * rank / size;
    }
}
