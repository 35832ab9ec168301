package io.jmpi.ofi;

/** Memory that an endpoint may send from and receive into. Only the thread that may use the endpoint may close it. */
public interface Registration extends AutoCloseable {
    /** What a data call takes along with any part of this memory. */
    long descriptor();

    /** Ends the registration, which no pending operation may use. Closing the endpoint does so too. */
    @Override
    void close();
}
