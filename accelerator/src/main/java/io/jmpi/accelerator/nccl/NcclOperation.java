package io.jmpi.accelerator.nccl;

import io.jmpi.accelerator.ElementType;
import org.jspecify.annotations.Nullable;

/**
 * One rank's arguments of a collective. It works in place if the shorter buffer is this rank's block of the longer, or
 * if both are the same. An allToAll cannot work in place.
 *
 * @param in the address of the input, which is aligned to the type, and likewise {@code out}
 * @param count the elements of the vector, or of one rank's block if the collective has one for each
 * @param operator null unless it reduces
 */
public record NcclOperation(
        Kind kind,
        long in,
        long out,
        long count,
        ElementType type,
        @Nullable Operator operator,
        int root) {
    /** The collectives. */
    public enum Kind {
        ALL_REDUCE,
        REDUCE,
        REDUCE_SCATTER,
        ALL_GATHER,
        BROADCAST,
        ALL_TO_ALL
    }

    /** The reductions. */
    public enum Operator {
        SUM,
        PROD,
        MIN,
        MAX,
        AVG
    }

    public static boolean supports(ElementType type) {
        return NcclAbi.codeOf(type) != null;
    }
}
