package io.jmpi.btl.ofi;

import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayList;
import java.util.List;

/** A rank's endpoint on one NIC, with the staging buffers that are registered there. */
public final class Rail {
    final Endpoint endpoint;
    final StagingPool staging = new StagingPool(this::registerSlab);
    long bytesSent;
    long bytesReceived;

    private final List<Registration> slabs = new ArrayList<>();

    Rail(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** The name of the NIC or of the network interface. */
    public String nic() {
        return endpoint.nic();
    }

    public Registrar registrar() {
        return endpoint.registrar();
    }

    /** The bytes of frames, payloads and puts that have left through this NIC. Other ranks' gets are not seen here. */
    public long bytesSent() {
        return bytesSent;
    }

    /** As {@link #bytesSent}. Other ranks' puts are not seen here. */
    public long bytesReceived() {
        return bytesReceived;
    }

    /** The registration that covers one of this rail's staging buffers. */
    public Registration registrationOf(StagingBuffer buffer) {
        return slabs.get((int) buffer.slab());
    }

    private long registerSlab(long address, long bytes) {
        slabs.add(registrar().registerHost(address, bytes));
        return slabs.size() - 1L;
    }
}
