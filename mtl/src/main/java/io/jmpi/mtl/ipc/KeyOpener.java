package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.accelerator.DriverIpc.Opened;
import io.jmpi.btl.sm.copy.DescriptorServer;
import io.jmpi.sys.SystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Has the driver make the memory that a key names readable for a device of the same vendor. */
final class KeyOpener {
    private KeyOpener() {}

    /**
     * Returns null for memory of this process that is gone, or that another copy of the driver has made.
     *
     * @throws AcceleratorException if the driver refuses
     * @throws SystemException if the exporter's descriptors are out of reach
     */
    static @Nullable Opened open(IpcKey key, Accelerator reader) {
        DriverIpc ipc = Objects.requireNonNull(reader.ipc());
        if (key.isOfThisProcess()) {
            if (reader.bufferId(key.base()) != key.bufferId()) {
                return null;
            }
            // A process cannot open its own handles. Peer access does not cover the memory of the VMM calls or pools.
            if (key.ordinal() == reader.ordinal()) {
                return new Opened(key.base(), () -> {});
            }
            if (key.kind() == IpcKey.Kind.HANDLE) {
                ipc.enablePeerAccess(reader, key.ordinal());
                return new Opened(key.base(), () -> {});
            }
        }
        return switch (key.kind()) {
            case HANDLE -> ipc.openHandle(reader, key.handle());
            case DESCRIPTORS -> ipc.openPieces(reader, key.length(), offset -> fetch(key, offset));
            case ADDRESS -> throw new AcceleratorException("the driver has not exported the memory");
        };
    }

    private static DriverIpc.Piece fetch(IpcKey key, long offset) {
        DescriptorServer.Answer answer =
                DescriptorServer.ask(key.handle(), key.name().serial(), offset);
        return new DriverIpc.Piece(answer.descriptor(), answer.length());
    }
}
