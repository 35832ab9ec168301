package io.jmpi.btl.sm;

import java.io.File;

/** Another rank's {@link MemoryFile}, as this rank reaches it. The file also shows whether that rank is still there. */
final class PeerFile {
    final MemoryFile name;
    private final File process;

    PeerFile(MemoryFile name) {
        this.name = name;
        this.process = new File("/proc/" + name.pid());
    }

    /** Whether the owner is on this host and still holds the file. */
    boolean isHeld() {
        return name.isVisible();
    }

    /** Whether any process has the owner's id. This says less than {@link #isHeld}, but allocates nothing. */
    boolean ownerMayExist() {
        return process.exists();
    }

    /** Maps part of the file. */
    long map(long offset, long length) {
        return name.map(offset, length);
    }
}
