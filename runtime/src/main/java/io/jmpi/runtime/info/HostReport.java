package io.jmpi.runtime.info;

import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.accelerator.DriverStatus;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.select.Accelerators;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.mr.RegistrationMethod;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.LocalRank;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.ofi.provider.Sysfs;
import io.jmpi.runtime.bootstrap.protocol.Interfaces;
import io.jmpi.runtime.op.Kernels;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.wireup.Addresses;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What this host offers jmpi and what is wrong with it, for {@code jmpi info}. */
public final class HostReport {
    private static final Path PTRACE_SCOPE = Path.of("/proc/sys/kernel/yama/ptrace_scope");
    private static final long IPC_PROBE_BYTES = 2 << 20;

    private final Settings settings;
    private final long jobId = Nonce.next();
    private final List<String> lines = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private final SettingsReport inForce;

    /** Those that work here. */
    private final List<String> transports = new ArrayList<>();

    private HostReport(Settings settings) {
        this.settings = settings;
        this.inForce = new SettingsReport(settings);
    }

    public static List<String> lines(Settings settings) {
        HostReport report = new HostReport(settings);
        report.fact("cores", Integer.toString(Runtime.getRuntime().availableProcessors()));
        report.fact("reductions", Kernels.description());
        report.describeSharedMemory();
        report.describeTcp();
        Libfabric library = report.describeLibfabric();
        report.describeDevices(library);
        report.describeNics(library);
        report.describeSettings();
        report.describeProblems();
        return report.lines;
    }

    private void describeSharedMemory() {
        try {
            boolean copiesAcross = SmBtl.allowsCrossProcessCopy() && !restrictsPtrace();
            fact("sm", "available; large messages by " + (copiesAcross ? "mapped, cma, ring" : "mapped, ring"));
            transports.add("sm");
            if (!copiesAcross) {
                problems.add("process_vm_readv between ranks is refused, so large messages outside Mpi.allocate are"
                        + " copied twice. Set kernel.yama.ptrace_scope to 0 or 1,"
                        + " or allow the call in the container.");
            }
        } catch (SystemException e) {
            fact("sm", "unavailable");
            problems.add("Shared memory does not work: " + e.getMessage());
        }
    }

    private void describeTcp() {
        try {
            List<Interfaces.Assigned> assigned = Interfaces.ofThisHost();
            fact("tcp", "available on " + assigned.stream().map(String::valueOf).collect(Collectors.joining(", ")));
            transports.add("tcp");
            if (settings.get(Setting.ADDRESS).isPresent()) {
                fact("address", Addresses.bySetting(settings, assigned).getHostAddress());
            }
        } catch (MpiException e) {
            problems.add("Ranks cannot listen here: " + e.getMessage());
        }
    }

    /** Returns null if it is unavailable. */
    private @Nullable Libfabric describeLibfabric() {
        try {
            Libfabric.limitDevicesTo(Accelerators.ofProcess().allowed());
            Libfabric library = Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
            fact("libfabric", library.version() + " at " + library.path());
            inForce.pickForHost(Setting.LIBFABRIC, String.valueOf(library.path()));
            List<String> providers =
                    library.providers().stream().map(Provider::name).distinct().toList();
            fact("providers", providers.isEmpty() ? "none" : String.join(", ", providers) + " (best first)");
            describeEfa(library);
            settings.get(Setting.PROVIDER)
                    .filter(wanted -> !providers.contains(wanted))
                    .ifPresent(
                            wanted -> problems.add("The provider setting names " + wanted + ", which is not above."));
            return library;
        } catch (OfiException e) {
            fact("libfabric", "unavailable");
            problems.add("Transport ofi does not work, so jobs on several hosts use tcp: " + e.getMessage());
            return null;
        }
    }

    private void describeEfa(Libfabric library) {
        List<String> present = Sysfs.ofProcess().efaNics();
        List<String> offered = library.providers().stream()
                .filter(provider -> provider.name().equals(Provider.EFA))
                .map(Provider::nic)
                .distinct()
                .toList();
        if (offered.isEmpty()) {
            if (!present.isEmpty()) {
                fact("EFA NICs", String.join(", ", present) + " (unusable)");
                problems.add("Jobs cannot use the EFA NICs, because " + library.whyNotOffered(present) + ".");
            }
            return;
        }
        List<String> working = library.efaNics(new EndpointConfig(Provider.EFA, true, jobId));
        List<String> down =
                offered.stream().filter(nic -> !working.contains(nic)).toList();
        fact("EFA NICs", working.isEmpty() ? "none whose link is up" : String.join(", ", working));
        if (!down.isEmpty()) {
            problems.add("Jobs leave out the EFA NICs whose link is down: " + String.join(", ", down) + ".");
        }
    }

    /** Opens each NIC that a rank might take, and says which rank would take which. */
    private void describeNics(@Nullable Libfabric library) {
        if (library == null) {
            return;
        }
        EndpointConfig config =
                new EndpointConfig(settings.get(Setting.PROVIDER).orElse(null), true, jobId);
        List<String> named = settings.get(Setting.OFI_NICS).orElse(List.of());
        try {
            if (!named.isEmpty()) {
                Map<String, InetAddress> interfaces = Addresses.byInterface(Interfaces.ofThisHost(), null);
                library.openAll(config.withAffinity(new Affinity(LocalRank.ALONE, named, interfaces, null)))
                        .forEach(Endpoint::close);
                lines.add("");
                lines.add("Every rank takes the NICs that ofi.nics names: " + String.join(", ", named));
                return;
            }
            List<String> nics = library.efaNics(config);
            if (!nics.isEmpty()) {
                inForce.pickForHost(Setting.OFI_NICS, "a rank's share of " + String.join(",", nics));
                lines.add("");
                lines.addAll(NicReport.lines(nics, Accelerators.ofProcess().gpus()));
            }
            problems.addAll(NicReport.failures(library, config, nics));
        } catch (OfiException | MpiException e) {
            problems.add(String.valueOf(e.getMessage()));
        }
    }

    private void describeDevices(@Nullable Libfabric library) {
        Accelerators accelerators = Accelerators.ofProcess();
        List<Accelerator> devices = accelerators.devices();
        if (devices.isEmpty()) {
            fact("devices", "none");
        }
        for (DriverStatus driver : accelerators.drivers()) {
            if (driver.state() == DriverStatus.State.READY) {
                long count = devices.stream()
                        .filter(device -> device.vendor() == driver.vendor())
                        .count();
                fact(driver.vendor().title(), count + (count == 1 ? " device, " : " devices, ") + driver.detail());
            } else if (driver.state() == DriverStatus.State.UNUSABLE) {
                problems.add(driver.vendor().title() + " is installed but does not work: " + driver.detail());
            }
        }
        accelerators.gpus().stream().filter(gpu -> gpu.ordinal() == 0).forEach(this::describeKernels);
        // Opening an endpoint also shows a limit on locked memory that is too low.
        try (Endpoint fabric = tryOpen(library, settings.get(Setting.PROVIDER).orElse(null))) {
            if (fabric != null) {
                transports.add("ofi");
                inForce.pickForHost(Setting.PROVIDER, fabric.provider());
                inForce.pickForHost(
                        Setting.OFI_NICS,
                        fabric.provider().equals("tcp") ? "the interface of the rank's address" : fabric.nic());
            }
            if (!devices.isEmpty()) {
                lines.add("");
                lines.add("Transfer methods (jmpi info --check tries them):");
                devices.stream()
                        .filter(device -> device.ordinal() == 0)
                        .forEach(first -> describeTransfers(first, fabric));
            }
        }
    }

    private void describeKernels(Accelerator gpu) {
        try {
            boolean loaded = KernelCheck.loadSum(gpu) != null;
            fact(
                    "kernels",
                    loaded ? "load on " + gpu : "none for " + gpu.vendor().title());
        } catch (AcceleratorException e) {
            fact("kernels", "do not load on " + gpu);
            problems.add("Device memory is reduced on the host, because " + e.getMessage() + ".");
        }
    }

    /**
     * Says how each type of a device's memory would be transferred, by registering a little of it.
     *
     * @param fabric the endpoint that messages between hosts would take, if there is one
     */
    private void describeTransfers(Accelerator device, @Nullable Endpoint fabric) {
        for (MemoryType type : List.of(MemoryType.DEVICE_ONLY, MemoryType.UNIFIED, MemoryType.PINNED)) {
            if (type == MemoryType.DEVICE_ONLY || device.canAllocate(type)) {
                MemoryLocation location = new MemoryLocation(type, device);
                lines.add("  " + location + ": " + describe(location, fabric));
            }
        }
    }

    private static String describe(MemoryLocation location, @Nullable Endpoint fabric) {
        try {
            String within = "within the host " + withinHost(location);
            return fabric == null
                    ? within
                    : "over " + fabric.provider() + " "
                            + phrase(fabric.registrar().probe(location), location) + "; " + within;
        } catch (AcceleratorException e) {
            return "unknown, because " + e.getMessage();
        }
    }

    private static String withinHost(MemoryLocation location) {
        String otherwise =
                phrase(location.isOnDevice() ? RegistrationMethod.STAGED : RegistrationMethod.HOST, location);
        Accelerator device = location.requireDevice();
        DriverIpc ipc = device.ipc();
        if (ipc == null || location.kind() != MemoryType.DEVICE_ONLY) {
            return otherwise;
        }
        long probe = device.allocate(MemoryType.DEVICE_ONLY, IPC_PROBE_BYTES);
        try {
            return ipc.exportHandle(device, probe) != null ? "from device to device" : otherwise;
        } catch (AcceleratorException refusal) {
            return otherwise + ", because " + refusal.getMessage();
        } finally {
            device.free(MemoryType.DEVICE_ONLY, probe);
        }
    }

    private static String phrase(RegistrationMethod method, MemoryLocation location) {
        return method == RegistrationMethod.STAGED && !location.isCopyable() ? "not at all" : method.phrase();
    }

    private @Nullable Endpoint tryOpen(@Nullable Libfabric library, @Nullable String provider) {
        EndpointConfig config = new EndpointConfig(provider, true, jobId)
                .withDeviceMemory(Accelerators.ofProcess().hasDriver());
        try {
            return library == null ? null : library.open(config);
        } catch (OfiException e) {
            problems.add(String.valueOf(e.getMessage()));
            return null;
        }
    }

    private void describeSettings() {
        lines.add("");
        inForce.pickForHost(Setting.TRANSPORT, transports.isEmpty() ? "none" : String.join(",", transports));
        lines.addAll(inForce.lines());
    }

    private void describeProblems() {
        lines.add("");
        lines.add(problems.isEmpty() ? "No problems found." : "Problems:");
        problems.forEach(problem -> lines.add("  " + problem));
    }

    private void fact(String name, String value) {
        lines.add(String.format("%-12s%s", name, value));
    }

    /** At Yama's scope 1, ranks admit their launcher's other descendants. Scope 2 admits only root, and 3 nobody. */
    private static boolean restrictsPtrace() {
        try {
            return switch (Files.readString(PTRACE_SCOPE).strip()) {
                case "0", "1" -> false;
                case "2" -> !System.getProperty("user.name").equals("root");
                default -> true;
            };
        } catch (IOException noYama) {
            return false;
        }
    }
}
