package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import java.io.File;
import org.jspecify.annotations.Nullable;

/**
 * Another rank's {@link MemoryFile}, which this rank reaches through {@code /proc}, or by a descriptor that it was
 * passed. The file also shows whether that rank is still there.
 */
public final class PeerFile {
    public final MemoryFile name;
    private final @Nullable PassedFile passed;
    private final File process;

    public PeerFile(MemoryFile name) {
        this(name, null);
    }

    PeerFile(MemoryFile name, @Nullable PassedFile passed) {
        this.name = name;
        this.passed = passed;
        this.process = new File("/proc/" + name.pid());
    }

    /** Whether the owner has passed the descriptor, which shows that it is on this host and runs as the same user. */
    public boolean wasPassed() {
        return passed != null;
    }

    /** Whether the owner is on this host and still holds the file. */
    public boolean isHeld() {
        return passed == null ? name.isVisible() : passed.isHeld();
    }

    /** Whether any process has the owner's id. This says less than {@link #isHeld}, but allocates nothing. */
    boolean ownerMayExist() {
        return process.exists();
    }

    /** Maps part of the file. */
    public long map(long offset, long length) {
        return passed == null ? name.map(offset, length) : passed.map(name, offset, length);
    }

    /** Gives up the file for good, so that a passed descriptor does not keep a departed peer's pages in memory. */
    public void release() {
        if (passed != null) {
            passed.close();
        }
    }
}
