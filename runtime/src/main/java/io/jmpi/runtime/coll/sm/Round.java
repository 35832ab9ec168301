package io.jmpi.runtime.coll.sm;

/** One collective's place in the {@link ShortProtocol}. All ranks compute the same for it. */
final class Round {
    long number;

    /** How many rounds every rank must have finished before this one may overwrite its slot and its payload. */
    long required;

    // Where those two lie within each rank's block.
    int slot;
    int payload;

    /** How much a rank with input publishes. */
    int inputBytes;

    /** Where the block for this rank starts within each payload. */
    int blockStart;

    /** The length of the private copy of this rank's own block. It is 0 in a collective with a root. */
    int keptBytes;

    boolean published;

    /** The next rank whose slot this rank has to check. */
    int nextSource;

    void copyFrom(Round other) {
        number = other.number;
        required = other.required;
        slot = other.slot;
        payload = other.payload;
        keptBytes = other.keptBytes;
        inputBytes = other.inputBytes;
        blockStart = other.blockStart;
        published = other.published;
        nextSource = other.nextSource;
    }
}
