package io.jmpi.runtime.coll;

/**
 * What a rank does as one collective of a communicator, which all ranks must agree on.
 *
 * @param signature see {@link Signature}
 * @param preparation which of the communicator's persistent requests it is, counted from 1, or else 0
 */
record Turn(long signature, int preparation) {
    boolean agreesWith(Turn other) {
        return preparation == other.preparation && Signature.agree(signature, other.signature);
    }

    String describe() {
        return Signature.describe(signature) + (preparation == 0 ? "" : " as its persistent request " + preparation);
    }
}
