package io.jmpi.btl.sm.copy;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Another rank's address space, reached by cross-memory attach: {@code process_vm_readv} and {@code process_vm_writev}.
 */
public final class CmaPeer {
    private static final int IOVEC_BYTES = 16;

    private final PeerFile file;
    private final long nonceAddress;

    /** A local and a remote {@code iovec}, and a word for probes to read into. */
    private final MemorySegment scratch = Arena.ofAuto().allocate(JAVA_LONG, 5);

    private boolean probed;
    private boolean accessible;

    /** The owner of {@code file}, in whose process that file's nonce lies at {@code nonceAddress}. */
    public CmaPeer(PeerFile file, long nonceAddress) {
        this.file = file;
        this.nonceAddress = nonceAddress;
    }

    /** Whether the kernel lets this process read and write the peer's. Tried once, on first use. */
    public boolean isAccessible() {
        if (!probed) {
            probed = true;
            accessible = probe();
        }
        return accessible;
    }

    /** Whether the peer is gone. This also reads its memory, which a killed process loses before its files. */
    public boolean hasEnded() {
        return !file.isHeld() || (accessible && !canRead(nonceAddress));
    }

    /** Whether the kernel copies the byte at this address. It does not from some mappings that drivers make. */
    public boolean canRead(long remote) {
        return copy(false, probeWord(), remote, 1, MemorySegment.NULL);
    }

    /**
     * Copies less than 2 GiB between the two processes.
     *
     * @param pinned a segment to keep open meanwhile, or {@link MemorySegment#NULL} if the local memory cannot be freed
     * @return false if either range is not mapped, or the peer is gone
     */
    public boolean copy(boolean write, long local, long remote, long length, MemorySegment pinned) {
        long vectors = scratch.address();
        NativeMemory.putLong(vectors, local);
        NativeMemory.putLong(vectors + Long.BYTES, length);
        NativeMemory.putLong(vectors + IOVEC_BYTES, remote);
        NativeMemory.putLong(vectors + IOVEC_BYTES + Long.BYTES, length);
        return Linux.copyAcross(write, file.name.pid(), vectors, vectors + IOVEC_BYTES, pinned) == length;
    }

    private long probeWord() {
        return scratch.address() + 2 * IOVEC_BYTES;
    }

    /** Writes only once reading has shown that the process id is the peer's. */
    private boolean probe() {
        boolean allowed = copy(false, probeWord(), nonceAddress, Long.BYTES, MemorySegment.NULL)
                && NativeMemory.getLong(probeWord()) == file.name.nonce()
                && copy(true, probeWord(), nonceAddress, Long.BYTES, MemorySegment.NULL);
        if (!allowed) {
            System.getLogger("io.jmpi.sm")
                    .log(
                            System.Logger.Level.DEBUG,
                            "process_vm_readv or process_vm_writev to process " + file.name.pid()
                                    + " is refused, so large transfers outside Mpi.allocate are copied twice;"
                                    + " check kernel.yama.ptrace_scope and the container's security profile");
        }
        return allowed;
    }
}
