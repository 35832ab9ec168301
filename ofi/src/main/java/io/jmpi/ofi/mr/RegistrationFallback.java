package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.ofi.mr.OfiDomain.Access;
import io.jmpi.ofi.mr.OfiDomain.Refusal;
import io.jmpi.ofi.mr.OfiDomain.Request;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Registers memory by the best method that works, and says once why each better one did not. */
final class RegistrationFallback {
    /** What makes two fallbacks the same one. The cause leaves out addresses and lengths. */
    private record Fallback(String provider, String iface, MemoryType kind, RegistrationMethod from, String cause) {}

    private final OfiDomain domain;
    private final RegistrationPolicy policy;
    private final FallbackLog log;
    private final BooleanSupplier makeRoom;

    /** When the provider is short of room, {@code makeRoom} ends idle registrations and says if there were any. */
    RegistrationFallback(OfiDomain domain, RegistrationPolicy policy, FallbackLog log, BooleanSupplier makeRoom) {
        this.domain = domain;
        this.policy = policy;
        this.log = log;
        this.makeRoom = makeRoom;
    }

    /**
     * Returns null if no method works.
     *
     * @param toKeep whether to register the whole range, if the method allows the result to be kept
     */
    @Nullable
    Registration register(BufferRange range, long offset, long length, Access access, boolean toKeep) {
        MemoryLocation location = range.location();
        String objection = policy.objectionToAll(location);
        if (objection != null) {
            report(Level.INFO, location, RegistrationMethod.STAGED, objection, objection);
            return null;
        }
        // The cache keeps the whole range, so the driver must accept all of it.
        if (!isFit(range, toKeep ? 0 : offset, toKeep ? range.length() : length)) {
            return null;
        }
        for (RegistrationMethod method : policy.candidates(location, range.hasDmabuf())) {
            boolean whole = toKeep && policy.mayKeep(method, range);
            Registration region = policy.isRuledOut(method, location)
                    ? null
                    : attempt(method, range, whole ? 0 : offset, whole ? range.length() : length, access);
            if (region != null) {
                return region;
            }
        }
        return null;
    }

    /** Whether the driver lets libfabric have this memory at all. A dmabuf that the program made is not checked. */
    private boolean isFit(BufferRange range, long offset, long length) {
        MemoryLocation location = range.location();
        if (!location.isOnDevice() || (range.hasDmabuf() && !policy.copiesByDriver())) {
            return true;
        }
        try {
            location.requireDevice().checkForFabric(range.address() + offset, length, policy.copiesByDriver());
            return true;
        } catch (AcceleratorException e) {
            report(Level.WARNING, location, RegistrationMethod.STAGED, "the driver", String.valueOf(e.getMessage()));
            return false;
        }
    }

    private @Nullable Registration attempt(
            RegistrationMethod method, BufferRange range, long offset, long length, Access access) {
        MemoryLocation location = range.location();
        String objection = policy.objection(method, location, range.hasDmabuf());
        if (objection != null) {
            report(Level.INFO, location, method, objection, objection);
            return null;
        }
        try {
            return registerBy(method, range, offset, length, access);
        } catch (AcceleratorException e) {
            report(Level.WARNING, location, method, "the driver", String.valueOf(e.getMessage()));
        } catch (Refusal e) {
            if (e.isPermanent()) {
                policy.ruleOut(method, location);
            }
            report(Level.WARNING, location, method, "error " + e.error, String.valueOf(e.getMessage()));
        }
        return null;
    }

    private Registration registerBy(
            RegistrationMethod method, BufferRange range, long offset, long length, Access access) throws Refusal {
        MemoryLocation location = range.location();
        long address = range.address() + offset;
        Accelerator device = location.isOnDevice() ? location.requireDevice() : null;
        HmemAttributes attributes =
                method == RegistrationMethod.HOST ? HmemAttributes.HOST : policy.attributes(location);
        try (Dmabuf dmabuf = method == RegistrationMethod.DMABUF ? dmabufOf(range, offset, length) : null) {
            return submit(new Request(method, address, length, attributes, device, access, dmabuf));
        }
    }

    private static Dmabuf dmabufOf(BufferRange range, long offset, long length) {
        Dmabuf users = range.dmabufAt(offset);
        return users != null ? users : range.location().requireDevice().exportDmabuf(range.address() + offset, length);
    }

    /** Makes one request, and repeats it once if there was room to be made. */
    Registration submit(Request request) throws Refusal {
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

    private RegistrationMethod after(RegistrationMethod failed, MemoryLocation location) {
        List<RegistrationMethod> methods = policy.candidates(location, failed == RegistrationMethod.DMABUF);
        int next = methods.indexOf(failed) + 1;
        return next > 0 && next < methods.size() ? methods.get(next) : RegistrationMethod.STAGED;
    }
}
