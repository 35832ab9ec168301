package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Turns the names of peers into the small numbers that data calls take. */
final class AddressVector {
    /** Room for any provider's name. The longest are those of shm, which has this limit. */
    private static final int MAX_NAME_BYTES = 256;

    private final Library library;
    final long fid;
    private final boolean namesAreText;

    AddressVector(Library library, Fids fids, long domain, boolean namesAreText) {
        this.library = library;
        this.namesAreText = namesAreText;
        try (Arena arena = Arena.ofConfined()) {
            long attributes = Abi.struct(arena);
            Abi.AV_ATTR_TYPE.set(attributes, Abi.FI_AV_TABLE);
            fid = fids.open(
                    "fi_av_open", Abi.OPS_DOMAIN_AV_OPEN.function(Abi.DOMAIN_OPS.get(domain)), domain, attributes);
        }
    }

    /** The name under which peers insert an enabled endpoint. */
    byte[] nameOf(long endpoint) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(MAX_NAME_BYTES, Long.BYTES);
            MemorySegment length = arena.allocateFrom(JAVA_LONG, MAX_NAME_BYTES);
            MemorySegment getName = Abi.OPS_CM_GETNAME.function(Abi.EP_CM.get(endpoint));
            library.check("fi_getname", Native.callInt(getName, endpoint, name.address(), length.address()));
            return name.asSlice(0, length.get(JAVA_LONG, 0)).toArray(JAVA_BYTE);
        }
    }

    long insert(byte[] name, int ownNameLength) {
        // libfabric takes no length: it trusts the name to have the provider's form.
        if (namesAreText ? !isText(name) : name.length != ownNameLength) {
            String form = namesAreText
                    ? "text of up to " + MAX_NAME_BYTES + " bytes that ends at its first NUL"
                    : ownNameLength + " bytes";
            throw new OfiException("A peer's address has " + name.length + " bytes, but this provider's are " + form
                    + ". Give every rank the same provider and address family");
        }
        try (Arena arena = Arena.ofConfined()) {
            // The padding keeps a socket address that claims a longer family from being read out of bounds.
            MemorySegment padded = arena.allocate(MAX_NAME_BYTES, Long.BYTES).copyFrom(MemorySegment.ofArray(name));
            MemorySegment peer = arena.allocate(JAVA_LONG);
            MemorySegment insert = Abi.OPS_AV_INSERT.function(Abi.AV_OPS.get(fid));
            int inserted = Native.callInt(insert, fid, padded.address(), /* count */ 1, peer.address());
            library.check("fi_av_insert", inserted);
            if (inserted != 1) {
                throw new OfiException("libfabric refused a peer's address: it is malformed, or the provider takes no"
                        + " more peers. Set FI_LOG_LEVEL=warn to see which");
            }
            return peer.get(JAVA_LONG, 0);
        }
    }

    boolean remove(long peer) {
        try (CallArgs peers = new CallArgs()) {
            MemorySegment remove = Abi.OPS_AV_REMOVE.function(Abi.AV_OPS.get(fid));
            return Native.callInt(remove, fid, peers.set(0, peer), /* count */ 1) == 0;
        }
    }

    private static boolean isText(byte[] name) {
        int end = 0;
        while (end < name.length && name[end] != 0) {
            end++;
        }
        return end > 0 && end == name.length - 1 && name.length <= MAX_NAME_BYTES;
    }
}
