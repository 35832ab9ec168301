package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.ofi.abi.Abi;
import org.jspecify.annotations.Nullable;

/** Where memory is registered: one call to the provider for each request, with no policy and no cache. */
public interface Domain {
    /** Who may touch registered memory. */
    enum Access {
        LOCAL,
        REMOTE
    }

    /**
     * One attempt at a registration.
     *
     * @param device whose driver the provider may call, if any
     * @param dmabufFd for {@link RegistrationMethod#DMABUF} alone; it stays the caller's
     * @param dmabufOffset where in that dmabuf {@code address} lies
     */
    record Request(
            RegistrationMethod route,
            long address,
            long length,
            HmemAttributes attributes,
            @Nullable Accelerator device,
            Access access,
            int dmabufFd,
            long dmabufOffset) {
        Request(
                RegistrationMethod route,
                long address,
                long length,
                HmemAttributes attributes,
                @Nullable Accelerator device,
                Access access) {
            this(route, address, length, attributes, device, access, -1, 0);
        }

        static Request ofHost(long address, long length) {
            return new Request(RegistrationMethod.HOST, address, length, HmemAttributes.HOST, null, Access.LOCAL);
        }
    }

    /** The provider would not register the memory. The message is a clause that says so, and gives the cure. */
    final class Refusal extends Exception {
        private static final long serialVersionUID = 1L;

        private final int error;

        Refusal(int error, String message) {
            super(message, null, false, false);
            this.error = error;
        }

        /** A positive error number. */
        int error() {
            return error;
        }

        /** Whether ending other registrations may help. */
        boolean isShortage() {
            return error == Abi.FI_ENOMEM || error == Abi.FI_ENOSPC || error == Abi.FI_EAGAIN;
        }

        /** Whether the library was built or started without what was asked of it, so that asking again is futile. */
        boolean isPermanent() {
            return error == Abi.FI_ENOSYS;
        }
    }

    /** Whether data calls need a descriptor even for host memory. */
    boolean needsDescriptors();

    MemoryRegion register(Request request) throws Refusal;
}
