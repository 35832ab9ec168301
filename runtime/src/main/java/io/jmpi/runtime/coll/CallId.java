package io.jmpi.runtime.coll;

/**
 * One entry in the sequence of a communicator's collectives. All ranks must agree on it.
 *
 * @param signature see {@link CallSignature}
 * @param preparation which of the communicator's persistent requests it is, counted from 1, or else 0
 */
record CallId(long signature, int preparation) {
    boolean agreesWith(CallId other) {
        return preparation == other.preparation
                && CallSignature.agree(CallSignature.betweenAnyRanks(signature), other.signature);
    }

    String describe() {
        return CallSignature.describe(signature)
                + (preparation == 0 ? "" : " as its persistent request " + preparation);
    }
}
