package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.Linux;

/**
 * The descriptor of a peer's {@link MemoryFile}, which came through a {@link DescriptorExchange}. The connection stays
 * open and silent afterwards, so that its end shows that the peer has closed or exited.
 */
final class PassedFile {
    private final int fd;
    private final UnixSocket connection;
    private boolean closed;

    /** Takes over the descriptor, but not the connection, which must outlast this. */
    PassedFile(int fd, UnixSocket connection) {
        this.fd = fd;
        this.connection = connection;
    }

    synchronized boolean isHeld() {
        return !closed && connection.isConnected();
    }

    synchronized long map(MemoryFile name, long offset, long length) {
        if (!isHeld()) {
            throw name.gone();
        }
        return name.mapThrough(fd, offset, length);
    }

    synchronized void close() {
        if (!closed) {
            closed = true;
            Linux.close(fd);
        }
    }
}
