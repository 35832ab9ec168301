package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import org.jspecify.annotations.Nullable;

/** One registration with a domain. It closes when its last user has released it, unless it is being kept for more. */
final class MemoryRegion implements Registration {
    private final RegistrationMethod route;
    private final @Nullable Accelerator device;
    private final DeviceContext context;
    private final long length;
    private final long descriptor;
    private final long key;
    private final long remoteAddress;
    private final Runnable deregister;

    private int users;
    private boolean kept;
    private boolean closed;

    /** The caller is the first user. */
    MemoryRegion(
            Domain.Request request,
            DeviceContext context,
            long descriptor,
            long key,
            long remoteAddress,
            Runnable deregister) {
        this.route = request.route();
        this.device = request.device();
        this.context = context;
        this.length = request.length();
        this.descriptor = descriptor;
        this.key = key;
        this.remoteAddress = remoteAddress;
        this.deregister = deregister;
        retain();
    }

    @Override
    public long descriptor() {
        return descriptor;
    }

    @Override
    public long key() {
        return key;
    }

    @Override
    public long remoteAddress() {
        return remoteAddress;
    }

    @Override
    public RegistrationMethod route() {
        return route;
    }

    long length() {
        return length;
    }

    boolean isInUse() {
        return users > 0;
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public MemoryRegion retain() {
        users++;
        if (device != null) {
            context.beginUse(device);
        }
        return this;
    }

    @Override
    public void release() {
        if (users == 0) {
            return;
        }
        if (device != null) {
            context.endUse();
        }
        if (--users == 0 && !kept) {
            close();
        }
    }

    void keep() {
        kept = true;
    }

    void stopKeeping() {
        kept = false;
        if (users == 0) {
            close();
        }
    }

    /** Deregisters, whoever holds it. */
    void close() {
        if (!closed) {
            closed = true;
            deregister.run();
        }
    }
}
