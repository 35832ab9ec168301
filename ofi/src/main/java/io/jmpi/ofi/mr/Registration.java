package io.jmpi.ofi.mr;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.ofi.abi.Abi;
import org.jspecify.annotations.Nullable;

/**
 * A memory region that an endpoint may use. It closes when its last user has released it, unless it is being kept for
 * later transfers. Like the endpoint, it is for one thread at a time.
 */
public final class Registration {
    /** Stands for memory of which the provider need not be told. It has no domain, and never changes. */
    static final Registration UNNEEDED = new Registration(null, 0, OfiDomain.Request.ofHost(0, 0), 0);

    private final @Nullable OfiDomain domain;
    private final long fid;
    private final OfiDomain.Request request;
    private final long descriptor;
    private final long key;
    private final long remoteAddress;

    private DeviceEvent programsCopies = DeviceEvent.DONE;
    private int users;
    private boolean kept;
    private boolean closed;

    /** The caller is the first user. */
    Registration(@Nullable OfiDomain domain, long fid, OfiDomain.Request request, long remoteAddress) {
        this.domain = domain;
        this.fid = fid;
        this.request = request;
        this.descriptor = domain == null ? 0 : Abi.MR_MEM_DESC.get(fid);
        this.key = domain == null ? 0 : Abi.MR_KEY.get(fid);
        this.remoteAddress = remoteAddress;
        retain();
    }

    /** What a data call takes along with any part of this memory. */
    public long descriptor() {
        return descriptor;
    }

    /** What a peer needs to access memory from {@link Registrar#expose}, or to read any by RDMA. */
    public long key() {
        return key;
    }

    /** What a peer passes as the address of the first exposed byte. Later bytes follow on. */
    public long remoteAddress() {
        return remoteAddress;
    }

    /** What a peer passes for the byte that lies at {@code address} here. */
    public long remoteAddressOf(long address) {
        return remoteAddress + address - request.address();
    }

    /** Never {@link RegistrationMethod#STAGED}. */
    public RegistrationMethod method() {
        return request.method();
    }

    /**
     * Whether the provider may be given the memory. It may not while copies are under way that the program made before
     * {@link Registrar#acquire}, since a NIC does not wait for a device's default stream.
     *
     * @throws io.jmpi.accelerator.AcceleratorException if the work on that stream has failed
     */
    public boolean isReady() {
        return programsCopies.isDone();
    }

    /** Adds a use, which needs a {@link #release} of its own. */
    public Registration retain() {
        if (domain != null) {
            users++;
            domain.context.beginUse(request.device());
        }
        return this;
    }

    /**
     * Gives up this use, once no pending operation has the descriptor. Call it once for each time that the registration
     * was handed out. It does nothing after the endpoint has shut down, since closing that ends all registrations.
     */
    public void release() {
        if (domain != null && users > 0) {
            domain.context.endUse(request.device());
            if (--users == 0 && !kept) {
                close();
            }
        }
    }

    /** The new event replaces any earlier one, since a device's events complete in order. */
    void follow(DeviceEvent copies) {
        programsCopies = copies;
    }

    long length() {
        return request.length();
    }

    boolean isInUse() {
        return users > 0;
    }

    boolean isClosed() {
        return closed;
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

    /** Deregisters the memory, even if it is in use. */
    void close() {
        if (domain != null && !closed) {
            closed = true;
            domain.deregister(fid);
        }
    }
}
