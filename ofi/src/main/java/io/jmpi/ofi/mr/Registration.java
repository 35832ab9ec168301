package io.jmpi.ofi.mr;

/** Memory that an endpoint may use. Like the endpoint, it is for one thread at a time. */
public interface Registration {
    /** What a data call takes along with any part of this memory. */
    long descriptor();

    /** What a peer needs to access memory from {@link Registrar#expose}. It means nothing for other memory. */
    long key();

    /** What a peer passes as the address of the first exposed byte. Later bytes follow on. */
    long remoteAddress();

    /** Adds a use, which needs a {@link #release} of its own. */
    Registration retain();

    /** Never {@link RegistrationMethod#STAGED}. */
    RegistrationMethod route();

    /**
     * Gives up this use, once no pending operation has the descriptor. Call it once for each time that the registration
     * was handed out. It does nothing after the endpoint has closed, which ends all registrations.
     */
    void release();
}
