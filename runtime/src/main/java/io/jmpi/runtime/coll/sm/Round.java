package io.jmpi.runtime.coll.sm;

/** One collective's place in the {@link ShortProtocol}. All ranks compute the same for it. */
final class Round {
    long number;

    /** How many rounds every rank must have finished before this one may overwrite its slot and its payload. */
    long required;

    // Where those two lie within each rank's block.
    int slot;
    int payload;

    boolean published;

    /** The next rank whose slot this rank has to check. */
    int nextSource;

    void copyFrom(Round other) {
        number = other.number;
        required = other.required;
        slot = other.slot;
        payload = other.payload;
        published = other.published;
        nextSource = other.nextSource;
    }
}
