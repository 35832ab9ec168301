package io.jmpi.runtime.info;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * The two ranks of {@code jmpi info --check}. They try each kind of memory that the host has, and each vendor's kernels
 * and streams, and print what they find.
 */
final class HostCheck {
    private final Mpi mpi;
    private final CheckRanks ranks;

    /** Otherwise the ranks pretend to be on two hosts. */
    private final boolean withinHost;

    private boolean allPassed = true;
    private boolean broken;

    private HostCheck(Mpi mpi, boolean withinHost) {
        this.mpi = mpi;
        this.ranks = new CheckRanks(mpi);
        this.withinHost = withinHost;
    }

    /** The argument is the number of hosts to pretend, which is 1 or 2. */
    static void main(String[] args) {
        boolean failed;
        // With NCCL, the reductions would not be those of the kernels that are to be checked.
        try (Mpi mpi = Mpi.builder()
                .set("simulated.hosts", args[0])
                .set("coll.device", "jmpi")
                .init()) {
            failed = !new HostCheck(mpi, args[0].equals("1")).run()
                    && mpi.world().rank() == 0;
        }
        System.exit(failed ? 1 : 0);
    }

    private boolean run() {
        say("Between two processes, over " + mpi.transportTo(ranks.peer()) + ":");
        check("host", new TransferCheck(ranks, bytes -> mpi.allocate(Datatype.BYTE, bytes))::run);
        for (Device.Vendor vendor : Device.Vendor.values()) {
            List<Device> devices = Device.all().stream()
                    .filter(device -> device.vendor() == vendor)
                    .toList();
            if (!devices.isEmpty()) {
                // The first rank of a host takes the NICs that are nearest to the first GPU.
                check(devices.get(withinHost ? ranks.rank() % devices.size() : 0), devices.size() == 1);
            }
        }
        return allPassed;
    }

    private void check(Device device, boolean oneDevice) {
        Accelerator driver = CheckRanks.driverOf(device);
        String vendor = driver.vendor().title();
        if (!device.canAllocate(MemoryKind.DEVICE)) {
            say(new Finding(Finding.Result.SKIPPED, "jmpi cannot allocate its memory").row(vendor));
            return;
        }
        TransferCheck deviceOnly = move(vendor, device, MemoryKind.DEVICE);
        move(vendor, device, MemoryKind.UNIFIED);
        move(vendor, device, MemoryKind.PINNED);
        if (withinHost && driver.ipc() != null) {
            check(vendor + " IPC", () -> deviceOnly.ipc(oneDevice));
        }
        boolean hasKernels = check(vendor + " kernels", new KernelCheck(ranks, device)::run);
        check(vendor + " streams", new StreamCheck(ranks, device)::run);
        if (withinHost && hasKernels) {
            check(vendor + " kernel speed", () -> {
                Finding speed = ranks.rank() == 0
                        ? KernelSpeed.measure(ranks, device)
                        : new Finding(Finding.Result.SKIPPED, "the other rank measures it");
                ranks.world().barrier();
                return speed;
            });
        }
    }

    private TransferCheck move(String vendor, Device device, MemoryKind kind) {
        TransferCheck transfers = new TransferCheck(ranks, bytes -> mpi.allocate(Datatype.BYTE, bytes, kind, device));
        check(vendor + " " + kind.name().toLowerCase(Locale.ROOT), transfers::run);
        return transfers;
    }

    /** Returns whether the result was ok. After a failure the ranks may be out of step, so nothing more is tried. */
    private boolean check(String name, Supplier<Finding> part) {
        if (broken) {
            return false;
        }
        try {
            Finding finding = part.get();
            allPassed &= finding.passes();
            say(finding.row(name));
            return finding.result() == Finding.Result.OK;
        } catch (MpiException | AcceleratorException e) {
            System.out.println(new Finding(Finding.Result.FAILED, String.valueOf(e.getMessage())).row(name));
            allPassed = false;
            broken = true;
            return false;
        }
    }

    private void say(String line) {
        if (ranks.rank() == 0) {
            System.out.println(line);
        }
    }
}
