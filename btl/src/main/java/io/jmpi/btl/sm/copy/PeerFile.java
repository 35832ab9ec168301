package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.Linux;
import java.io.File;
import org.jspecify.annotations.Nullable;

/**
 * Another rank's {@link MemoryFile}, which also shows whether that rank is still there. This rank reaches it through
 * {@code /proc}, or by a descriptor from a {@link DescriptorExchange}. The connection that brought a descriptor stays
 * open and silent, so that its end shows that the peer has closed or exited.
 */
public final class PeerFile {
    private static final int NO_DESCRIPTOR = -1;

    public final MemoryFile name;
    private final @Nullable UnixSocket connection;
    private final File process;
    private int descriptor;

    public PeerFile(MemoryFile name) {
        this(name, null, NO_DESCRIPTOR);
    }

    /** Takes over the descriptor and the connection. All the files of a peer share that connection. */
    PeerFile(MemoryFile name, @Nullable UnixSocket connection, int descriptor) {
        this.name = name;
        this.connection = connection;
        this.descriptor = descriptor;
        this.process = new File("/proc/" + name.pid());
    }

    /** Whether the owner has passed the descriptor, which shows that it is on this host and runs as the same user. */
    public boolean wasPassed() {
        return connection != null;
    }

    /** Whether the owner is on this host and still holds the file. */
    public boolean isHeld() {
        return connection == null ? name.isVisible() : connection.isConnected();
    }

    /** Whether any process has the owner's id. This says less than {@link #isHeld}, but allocates nothing. */
    boolean ownerMayExist() {
        return process.exists();
    }

    public synchronized long map(long offset, long length) {
        if (connection == null) {
            return name.map(offset, length);
        }
        if (descriptor == NO_DESCRIPTOR || !isHeld()) {
            throw name.gone();
        }
        return name.mapThrough(descriptor, offset, length);
    }

    /** Closes a passed descriptor, which would keep a departed peer's pages in memory. {@link #isHeld} still works. */
    public synchronized void release() {
        if (descriptor != NO_DESCRIPTOR) {
            int open = descriptor;
            descriptor = NO_DESCRIPTOR;
            Linux.close(open);
        }
    }

    /** Also closes the connection, which tells the peer that this rank has stopped touching its memory. */
    public void close() {
        release();
        if (connection != null) {
            connection.close();
        }
    }
}
