package io.jmpi.mtl;

/** How an operation stands. */
public enum Outcome {
    PENDING,
    DONE,
    CANCELLED,
    /** The message was longer than the buffer, which holds its start. */
    TRUNCATED,
    /** The operation's own memory was freed under it. */
    BUFFER_FREED,
    /** A driver refused to copy the operation's own memory: see {@link Operation#cause}. */
    DEVICE_FAILED,
    /** The payload could not be moved, most likely because the peer's memory was freed under it. */
    TRANSFER_FAILED,
    /** A one-sided access failed: see {@link Operation#cause}. */
    ACCESS_FAILED,
    /** See {@link Operation#peer} and {@link Operation#cause}. */
    PEER_FAILED,
    /** Its context was revoked before it was matched: see {@link Operation#cause}. */
    REVOKED,

    /** The engine has stopped: see {@link Operation#cause}. */
    STOPPED
}
