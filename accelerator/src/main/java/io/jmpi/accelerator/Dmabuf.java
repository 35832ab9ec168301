package io.jmpi.accelerator;

/** Device memory as a file descriptor. Close it once it is registered: the registration holds its own reference. */
public interface Dmabuf extends AutoCloseable {
    int fd();

    /** Where in the dmabuf the address lies that was exported. */
    long offset();

    /** Gives the descriptor up by its vendor's rule. A second call does nothing. */
    @Override
    void close();
}
