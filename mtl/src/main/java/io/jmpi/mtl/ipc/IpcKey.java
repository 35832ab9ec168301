package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.DriverIpc;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.sys.Nonce;
import java.nio.ByteBuffer;

/**
 * What a peer needs to read a range of device memory. A handle names a whole allocation, so the key has an offset.
 *
 * @param iface the number by which libfabric knows the vendor
 * @param ordinal the device's number in the exporting process
 * @param base where the exported allocations start in that process
 * @param length how many bytes they have together
 * @param bufferId the driver's id of the first of them
 * @param handle the driver's handle, or the address of the server that hands out the descriptors
 * @param offset where the range starts in the allocations
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record IpcKey(
        Name name,
        int iface,
        int ordinal,
        Kind kind,
        long base,
        long length,
        long bufferId,
        byte[] handle,
        long offset) {
    /** Process ids repeat across containers. */
    static final long THIS_PROCESS = Nonce.next();

    private static final Kind[] KINDS = Kind.values();

    /** Stands for one {@link Export}, and never for another. */
    record Name(long process, long serial) {}

    enum Kind {
        /** One allocation with an IPC handle. */
        HANDLE,
        /** Adjacent mappings of the VMM calls, each with a descriptor. */
        DESCRIPTORS,
        /** Memory that only its own device can read, in its own process. */
        ADDRESS
    }

    static IpcKey decode(byte[] encoded) {
        ByteBuffer in = ByteBuffer.wrap(encoded);
        byte[] handle = new byte[DriverIpc.HANDLE_BYTES];
        return new IpcKey(
                new Name(in.get(handle).getLong(), in.getLong()),
                in.getInt(),
                in.getInt(),
                KINDS[(int) ProtocolException.checkRange("the kind of a key", in.getLong(), 0, KINDS.length - 1L)],
                in.getLong(),
                in.getLong(),
                in.getLong(),
                handle,
                in.getLong());
    }

    @SuppressWarnings("EnumOrdinal")
    byte[] encode() {
        return ByteBuffer.allocate(DeviceSharing.KEY_BYTES)
                .put(handle)
                .putLong(name.process)
                .putLong(name.serial)
                .putInt(iface)
                .putInt(ordinal)
                .putLong(kind.ordinal())
                .putLong(base)
                .putLong(length)
                .putLong(bufferId)
                .putLong(offset)
                .array();
    }

    boolean isOfThisProcess() {
        return name.process == THIS_PROCESS;
    }
}
