package io.jmpi.btl.memory;

import io.jmpi.sys.Linux;
import io.jmpi.sys.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Names an anonymous file ({@code memfd}) that some process holds open. Such a file needs no room in {@code /dev/shm},
 * vanishes with its last user, and can be opened through {@code /proc} only by its owner's user, from its
 * owner's user namespace or one above that.
 *
 * @param nonce a random number in the file's name, because process ids repeat across hosts and containers
 */
public record MemoryFile(int pid, int fd, long nonce) {
    public static MemoryFile create(long nonce) {
        return new MemoryFile(Linux.processId(), Linux.createMemoryFile(name(nonce)), nonce);
    }

    public static MemoryFile readFrom(ByteBuffer in) {
        return new MemoryFile(in.getInt(), in.getInt(), in.getLong());
    }

    public void writeTo(ByteBuffer out) {
        out.putInt(pid).putInt(fd).putLong(nonce);
    }

    /** Whether this very process holds the file, so that its owner's addresses are good here. */
    public boolean isOfThisProcess() {
        return pid == Linux.processId() && isLinkedFrom("/proc/self/fd/" + fd);
    }

    /** Whether the file is on this host, its owner still holds it, and this process may open it. */
    public boolean isVisible() {
        return isLinkedFrom(path());
    }

    /** Maps part of another rank's file. */
    public long map(long offset, long length) {
        // The first check avoids opening an unrelated file. The second catches an owner that exited in between.
        if (!isVisible()) {
            throw gone();
        }
        int opened = Linux.open(path());
        try {
            if (!isLinkedFrom("/proc/self/fd/" + opened)) {
                throw gone();
            }
            return mapThrough(opened, offset, length);
        } finally {
            Linux.close(opened);
        }
    }

    /** Maps part of the file through a descriptor of this process. */
    public long mapThrough(int opened, long offset, long length) {
        if (offset + length > Linux.size(opened)) {
            throw new SystemException("process " + pid + " named shared memory that it does not have");
        }
        return Linux.map(opened, offset, length);
    }

    private boolean isLinkedFrom(String link) {
        try {
            return Files.readSymbolicLink(Path.of(link)).toString().startsWith("/memfd:" + name(nonce));
        } catch (IOException absent) {
            return false;
        }
    }

    private String path() {
        return "/proc/" + pid + "/fd/" + fd;
    }

    public SystemException gone() {
        return new SystemException("the shared memory of process " + pid + " is gone");
    }

    private static String name(long nonce) {
        return "jmpi-" + Long.toHexString(nonce) + ".";
    }
}
