package io.jmpi.mtl;

/** What one side of a rendezvous tells the other about its buffer: flags in the top byte, over a location. */
public final class RndvDescriptor {
    public static final long NONE = 0;

    /** The location is an offset in the owner's shared heap. */
    public static final long MAPPED = 1L << 56;
    /** The location is an address in the owner's process. */
    public static final long ADDRESSED = 1L << 57;
    /** The sender can write to a MAPPED buffer. */
    public static final long PUSHES_MAPPED = 1L << 58;
    /** The sender can write to an ADDRESSED buffer. */
    public static final long PUSHES_ADDRESSED = 1L << 59;
    /**
     * The sender can hand its buffer to a fabric without a copy. Within a host, the location is its vendor's number.
     */
    public static final long REGISTERED = 1L << 60;
    /** The sender's buffer can be read by only one of its threads. */
    public static final long CONFINED = 1L << 61;

    /** Only a fabric can read the sender's buffer, however short it is. */
    public static final long UNCOPYABLE = 1L << 62;

    private RndvDescriptor() {}

    public static boolean has(long exposure, long flag) {
        return (exposure & flag) != 0;
    }

    public static long location(long exposure) {
        return exposure & (MAPPED - 1);
    }
}
