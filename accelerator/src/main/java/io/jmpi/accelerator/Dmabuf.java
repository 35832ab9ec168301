package io.jmpi.accelerator;

import io.jmpi.sys.Linux;
import java.util.function.IntConsumer;

/**
 * Device memory as a file descriptor. Close it exactly once, as soon as it is registered: the registration holds its
 * own reference.
 *
 * @param offset where in the dmabuf the exported address lies
 * @param release gives the descriptor up in the way that its vendor demands
 */
public record Dmabuf(int fd, long offset, IntConsumer release) implements AutoCloseable {
    /** For a descriptor that was made for the caller. */
    public static Dmabuf owned(int fd, long offset) {
        return new Dmabuf(fd, offset, Linux::close);
    }

    /** For a descriptor that the driver or the user keeps, and closes with the allocation. */
    public static Dmabuf lent(int fd, long offset) {
        return new Dmabuf(fd, offset, _ -> {});
    }

    @Override
    public void close() {
        release.accept(fd);
    }
}
