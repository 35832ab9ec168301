package io.jmpi.btl;

/** How an operation stands. Every layer uses these values, for messages, collectives and one-sided accesses alike. */
public enum CompletionStatus {
    PENDING,
    DONE,
    CANCELLED,
    /** The message was longer than the buffer, which holds its start. */
    TRUNCATED,
    /** The operation's own memory was freed while it was in use, or could not be copied. */
    BUFFER_FREED,
    /** A driver refused to copy the operation's own memory. */
    DEVICE_FAILED,
    /** The payload could not be moved: the peer's memory is gone, or the kernel or the fabric reported an error. */
    TRANSFER_FAILED,
    /** The target of a one-sided access would not, or could not, carry it out. */
    ACCESS_FAILED,
    /** The peer has closed in good order, without doing its part. */
    PEER_LEFT,
    /** The peer has died, or has been given up. */
    PEER_FAILED,
    /** The operation's communicator was revoked before the operation was matched. */
    REVOKED,
    /** This rank's own engine has stopped. */
    STOPPED
}
