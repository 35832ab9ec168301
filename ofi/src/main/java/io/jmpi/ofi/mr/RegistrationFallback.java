package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.ofi.mr.Domain.Access;
import io.jmpi.ofi.mr.Domain.Refusal;
import io.jmpi.ofi.mr.Domain.Request;
import java.lang.System.Logger.Level;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Registers memory by the best route that works, and says once why each better one did not. */
final class RegistrationFallback {
    /** What makes two fallbacks the same one. The cause leaves out addresses and lengths. */
    private record Fallback(String provider, String iface, MemoryType kind, RegistrationMethod from, String cause) {}

    private final Domain domain;
    private final RegistrationPolicy policy;
    private final FallbackLog log;
    private final BooleanSupplier makeRoom;

    /** When the provider is short of room, {@code makeRoom} ends idle registrations and says if there were any. */
    RegistrationFallback(Domain domain, RegistrationPolicy policy, FallbackLog log, BooleanSupplier makeRoom) {
        this.domain = domain;
        this.policy = policy;
        this.log = log;
        this.makeRoom = makeRoom;
    }

    /** Returns null if no route works. */
    @Nullable
    MemoryRegion register(BufferRange span, long offset, long length, Access access) {
        return climb(span, offset, length, access, false);
    }

    /** As {@link #register} for local use, but takes the whole span on a route where that may be kept. */
    @Nullable
    MemoryRegion registerToKeep(BufferRange span, long offset, long length) {
        return climb(span, offset, length, Access.LOCAL, true);
    }

    private @Nullable MemoryRegion climb(BufferRange span, long offset, long length, Access access, boolean toKeep) {
        MemoryLocation location = span.location();
        String objection = policy.objectionToAll(location);
        if (objection != null) {
            report(Level.INFO, location, RegistrationMethod.STAGED, objection, objection);
            return null;
        }
        // What is kept is the whole span, so all of it must be fit.
        if (!isFit(span, toKeep ? 0 : offset, toKeep ? span.length() : length)) {
            return null;
        }
        for (RegistrationMethod route : policy.candidates(location, span.hasDmabuf())) {
            boolean whole = toKeep && policy.mayKeep(route, span);
            MemoryRegion region = policy.isRuledOut(route, location)
                    ? null
                    : attempt(route, span, whole ? 0 : offset, whole ? span.length() : length, access);
            if (region != null) {
                return region;
            }
        }
        return null;
    }

    /** Whether the driver lets libfabric have this memory at all. A program answers for its own dmabuf. */
    private boolean isFit(BufferRange span, long offset, long length) {
        MemoryLocation location = span.location();
        if (!location.isOnDevice() || (span.hasDmabuf() && !policy.copiesByDriver())) {
            return true;
        }
        try {
            location.requireDevice().checkForFabric(span.address() + offset, length, policy.copiesByDriver());
            return true;
        } catch (AcceleratorException e) {
            report(Level.WARNING, location, RegistrationMethod.STAGED, "the driver", String.valueOf(e.getMessage()));
            return false;
        }
    }

    /** Registers memory for which there is no other route. */
    MemoryRegion registerHost(long address, long length) throws Refusal {
        return submit(Request.ofHost(address, length));
    }

    private @Nullable MemoryRegion attempt(
            RegistrationMethod route, BufferRange span, long offset, long length, Access access) {
        MemoryLocation location = span.location();
        String objection = policy.objection(route, location, span.hasDmabuf());
        if (objection != null) {
            report(Level.INFO, location, route, objection, objection);
            return null;
        }
        try {
            return registerBy(route, span, offset, length, access);
        } catch (AcceleratorException e) {
            report(Level.WARNING, location, route, "the driver", String.valueOf(e.getMessage()));
        } catch (Refusal e) {
            if (e.isPermanent()) {
                policy.ruleOut(route, location);
            }
            report(Level.WARNING, location, route, "error " + e.error(), String.valueOf(e.getMessage()));
        }
        return null;
    }

    private MemoryRegion registerBy(RegistrationMethod route, BufferRange span, long offset, long length, Access access)
            throws Refusal {
        MemoryLocation location = span.location();
        long address = span.address() + offset;
        Accelerator device = location.isOnDevice() ? location.requireDevice() : null;
        HmemAttributes attributes =
                route == RegistrationMethod.HOST ? HmemAttributes.HOST : policy.attributes(location);
        if (route != RegistrationMethod.DMABUF) {
            return submit(new Request(route, address, length, attributes, device, access));
        }
        if (span.hasDmabuf()) {
            long dmabufOffset = span.dmabufOffset() + offset;
            return submit(
                    new Request(route, address, length, attributes, device, access, span.dmabufFd(), dmabufOffset));
        }
        try (Dmabuf dmabuf = location.requireDevice().exportDmabuf(address, length)) {
            return submit(
                    new Request(route, address, length, attributes, device, access, dmabuf.fd(), dmabuf.offset()));
        }
    }

    private MemoryRegion submit(Request request) throws Refusal {
        try {
            return domain.register(request);
        } catch (Refusal e) {
            if (e.isShortage() && makeRoom.getAsBoolean()) {
                return domain.register(request);
            }
            throw e;
        }
    }

    private void report(Level level, MemoryLocation location, RegistrationMethod from, String cause, String reason) {
        Accelerator device = location.device();
        String iface = device == null ? "FI_HMEM_SYSTEM" : device.vendor().ifaceName();
        log.once(
                new Fallback(policy.provider(), iface, location.kind(), from, cause),
                level,
                () -> iface + ": provider " + policy.provider() + " does not take " + location
                        + (from == RegistrationMethod.STAGED ? "" : " " + from.phrase()) + ", so it goes "
                        + after(from, location).phrase() + ". The reason: " + reason);
    }

    private static RegistrationMethod after(RegistrationMethod failed, MemoryLocation location) {
        boolean inHost = !location.isOnDevice();
        return switch (failed) {
            case DMABUF -> inHost ? RegistrationMethod.HOST : RegistrationMethod.ADDRESS;
            case ADDRESS -> inHost ? RegistrationMethod.HOST : RegistrationMethod.STAGED;
            case HOST, STAGED -> RegistrationMethod.STAGED;
        };
    }
}
