package io.jmpi.btl.ofi;

import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import io.jmpi.sys.SystemException;
import java.util.List;

/**
 * What an origin needs in order to reach exposed memory.
 *
 * @param regions one for each of the target's NICs, or for the first few
 * @param address where the first byte really lies, which decides what is aligned
 */
record RemoteKey(List<Region> regions, long address, long length, boolean inHost) {
    /**
     * The registration with one NIC.
     *
     * @param base what the provider calls the first byte
     */
    record Region(long key, long base) {}

    static RemoteKey decode(byte[] descriptor) {
        FieldReader in = new FieldReader(descriptor);
        List<Region> regions = in.getList(() -> new Region(in.getLong(), in.getLong()));
        if (regions.isEmpty()) {
            throw new SystemException("a remote key names no region");
        }
        return new RemoteKey(regions, in.getLong(), in.getLong(), in.getBoolean());
    }

    byte[] encode() {
        FieldWriter out = new FieldWriter();
        return out.putList(regions, region -> out.putLong(region.key).putLong(region.base))
                .putLong(address)
                .putLong(length)
                .putBoolean(inHost)
                .toByteArray();
    }
}
