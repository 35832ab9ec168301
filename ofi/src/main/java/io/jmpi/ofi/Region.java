package io.jmpi.ofi;

import io.jmpi.accelerator.Device;
import org.jspecify.annotations.Nullable;

/** One registration with a domain. It closes when its last user has released it, unless it is being kept for more. */
final class Region implements Registration {
    private final Route route;
    private final @Nullable Device device;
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
    Region(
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
    public Route route() {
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
    public Region retain() {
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
