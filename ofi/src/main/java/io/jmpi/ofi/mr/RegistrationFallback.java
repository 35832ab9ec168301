package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.mr.OfiDomain.Access;
import io.jmpi.ofi.mr.OfiDomain.Refusal;
import io.jmpi.ofi.mr.OfiDomain.Request;
import io.jmpi.sys.FallbackLog;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Registers memory by the best method that works, and says once why each better one did not. */
final class RegistrationFallback {
    /**
     * Why one method did not work.
     *
     * @param cause what makes two failures the same one. It leaves out addresses and lengths
     * @param expected whether the policy knew that beforehand
     */
    private record Failure(RegistrationMethod method, String cause, String reason, boolean expected) {}

    /** The cause of a failure that no other memory of that vendor will escape. */
    private static final String UNSUPPORTED = "no support";

    private final OfiDomain domain;
    private final RegistrationPolicy policy;
    private final FallbackLog log;
    private final BooleanSupplier makeRoom;
    private @Nullable StagingCause withoutPeerAccess;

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
        StagingCause objection = policy.objectionToAll(location);
        if (objection != null) {
            report(location, objection == StagingCause.NO_PEER_ACCESS ? whyNoPeerAccess(range, offset) : objection);
            return null;
        }
        // The cache keeps the whole range, so the driver must accept all of it.
        if (!isFit(range, toKeep ? 0 : offset, toKeep ? range.length() : length)) {
            return null;
        }
        List<Failure> failures = new ArrayList<>();
        for (RegistrationMethod method : policy.candidates(location, range.hasDmabuf())) {
            boolean whole = toKeep && policy.mayKeep(method, range);
            Registration region =
                    attempt(method, range, whole ? 0 : offset, whole ? range.length() : length, access, failures);
            if (region != null) {
                report(location, failures, method);
                return region;
            }
        }
        if (location.isOnDevice() && failures.stream().anyMatch(failure -> failure.cause.equals(UNSUPPORTED))) {
            report(location, StagingCause.UNSUPPORTED_VENDOR);
        } else {
            report(location, failures, RegistrationMethod.STAGED);
        }
        return null;
    }

    /** Says once why device memory is staged by a rank that must outlive its peers. */
    void reportStagedTransfers(MemoryLocation location) {
        if (location.isOnDevice()) {
            StagingCause objection = policy.objectionToAll(location);
            if (objection != null && !objection.hasCure(policy.traits())) {
                report(location, objection);
            } else {
                report(location, StagingCause.MAY_BE_STRANDED);
            }
        }
    }

    /**
     * As it starts, EFA allocates a little of CUDA's memory and registers it. If the allocation fails, it gives CUDA up
     * altogether, which only a registration shows.
     */
    private StagingCause whyNoPeerAccess(BufferRange range, long offset) {
        StagingCause cause = withoutPeerAccess;
        if (cause == null) {
            try {
                registerBy(RegistrationMethod.ADDRESS, range, offset, 1, Access.LOCAL)
                        .release();
                cause = StagingCause.NO_PEER_ACCESS;
            } catch (Refusal e) {
                cause = e.isPermanent() ? StagingCause.FAILED_ALLOCATION : StagingCause.NO_PEER_ACCESS;
            } catch (AcceleratorException noContext) {
                cause = StagingCause.FAILED_ALLOCATION;
            }
            withoutPeerAccess = cause;
        }
        return cause;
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
            report(location, List.of(byDriver(RegistrationMethod.STAGED, e)), RegistrationMethod.STAGED);
            return false;
        }
    }

    /** Returns null, and adds to the failures, if the method does not work. */
    private @Nullable Registration attempt(
            RegistrationMethod method,
            BufferRange range,
            long offset,
            long length,
            Access access,
            List<Failure> failures) {
        MemoryLocation location = range.location();
        String objection = policy.objection(method, location, range.hasDmabuf());
        if (objection != null) {
            failures.add(new Failure(method, objection, objection, true));
            return null;
        }
        try {
            if (!policy.isRuledOut(method, location)) {
                return registerBy(method, range, offset, length, access);
            }
        } catch (AcceleratorException e) {
            failures.add(byDriver(method, e));
            return null;
        } catch (Refusal e) {
            if (!e.isPermanent()) {
                failures.add(new Failure(method, "error " + e.error, String.valueOf(e.getMessage()), false));
                return null;
            }
            policy.ruleOut(method, location);
        }
        failures.add(new Failure(method, UNSUPPORTED, "libfabric has no support for that", false));
        return null;
    }

    private static Failure byDriver(RegistrationMethod method, AcceleratorException e) {
        return new Failure(method, "the driver", String.valueOf(e.getMessage()), false);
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

    /** The messages and the windows of a job, and its providers, share one report of each cause. */
    private void report(MemoryLocation location, StagingCause cause) {
        Vendor vendor = location.requireDevice().vendor();
        boolean hasCure = cause.hasCure(policy.traits());
        log.once(
                "io.jmpi.ofi",
                List.of(vendor, cause, hasCure),
                hasCure ? Level.WARNING : Level.INFO,
                () -> describe(location, "", RegistrationMethod.STAGED, cause.explain(policy.traits(), vendor)));
    }

    /** One report has the reasons of all the methods that failed before the one that is used. */
    private void report(MemoryLocation location, List<Failure> failures, RegistrationMethod used) {
        if (failures.isEmpty()) {
            return;
        }
        List<String> causes = failures.stream().map(Failure::cause).toList();
        boolean harmless =
                used != RegistrationMethod.STAGED && failures.stream().allMatch(Failure::expected);
        log.once(
                "io.jmpi.ofi",
                List.of(policy.traits().provider(), ifaceOf(location), location.kind(), used, causes),
                harmless ? Level.INFO : Level.WARNING,
                () -> describe(location, failures, used));
    }

    private String describe(MemoryLocation location, List<Failure> failures, RegistrationMethod used) {
        if (failures.size() > 1) {
            String reasons = failures.stream()
                    .map(failure -> failure.method.phrase() + ", " + failure.reason)
                    .collect(Collectors.joining("; "));
            return describe(location, "", used, reasons);
        }
        Failure only = failures.getFirst();
        return describe(
                location,
                only.method == RegistrationMethod.STAGED ? "" : " " + only.method.phrase(),
                used,
                only.reason);
    }

    private String describe(MemoryLocation location, String how, RegistrationMethod used, String reason) {
        return ifaceOf(location) + ": provider " + policy.traits().provider() + " does not take " + location + how
                + ", so it goes " + used.phrase() + ". The reason: " + reason;
    }

    private static String ifaceOf(MemoryLocation location) {
        Accelerator device = location.device();
        return device == null ? "FI_HMEM_SYSTEM" : device.vendor().ifaceName();
    }
}
