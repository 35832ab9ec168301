package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Nonce;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link DescriptorExchange} leaves for a rank's transports. It stays empty in most jobs. Thread-safe. */
public final class PeerFiles {
    private final Map<Long, PassedFile> filesByNonce = new HashMap<>();
    private final Deque<UnixSocket> connections = new ArrayDeque<>();
    private @Nullable MemoryFile reservedLedger;

    public synchronized PeerFile find(MemoryFile name) {
        return new PeerFile(name, filesByNonce.get(name.nonce()));
    }

    /** Takes over a connection, and the descriptors that came through it for the files with these nonces. */
    synchronized void add(UnixSocket connection, long[] nonces, int[] descriptors) {
        connections.add(connection);
        for (int index = 0; index < nonces.length; index++) {
            filesByNonce.put(nonces[index], new PassedFile(descriptors[index], connection));
        }
    }

    /**
     * Makes the empty file for this rank's {@link ExposureTable} before any window needs it, so that it can be passed.
     */
    synchronized MemoryFile reserveLedger() {
        if (reservedLedger == null) {
            reservedLedger = MemoryFile.create(Nonce.next());
        }
        return reservedLedger;
    }

    /** The file for this rank's ledger, which becomes the caller's to close. */
    public synchronized MemoryFile takeLedger() {
        MemoryFile ledger = reserveLedger();
        reservedLedger = null;
        return ledger;
    }

    /** Peers take this to mean that this rank has stopped touching their memory, so its transports must be closed. */
    public synchronized void close() {
        for (PassedFile file : filesByNonce.values()) {
            file.close();
        }
        while (!connections.isEmpty()) {
            connections.remove().close();
        }
        if (reservedLedger != null) {
            Linux.close(takeLedger().fd());
        }
    }
}
