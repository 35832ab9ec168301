package io.jmpi.runtime.info;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.accelerator.Vendor;
import io.jmpi.mtl.Operation;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.LongFunction;

/**
 * The two ranks of {@code jmpi info --check}. They move each kind of memory that the host has, compare every byte, and
 * print how it was transferred.
 */
final class HostCheck {
    /** Either side of the eager limit. The method that is printed is that of the last. */
    private static final int[] SIZES = {8, (4 << 20) + 8};

    private final Mpi mpi;
    private final Communicator world;
    private final int peer;
    private boolean allPassed = true;
    private boolean broken;

    private HostCheck(Mpi mpi) {
        this.mpi = mpi;
        this.world = mpi.world();
        this.peer = 1 - world.rank();
    }

    static void main(String[] args) {
        boolean failed;
        try (Mpi mpi = Mpi.init()) {
            failed = !new HostCheck(mpi).run() && mpi.world().rank() == 0;
        }
        System.exit(failed ? 1 : 0);
    }

    private boolean run() {
        say("Between two processes, over " + mpi.transportTo(peer) + ":");
        check("host", bytes -> mpi.allocate(Datatype.BYTE, bytes));
        for (Device.Vendor vendor : Device.Vendor.values()) {
            List<Device> devices = Device.all().stream()
                    .filter(device -> device.vendor() == vendor)
                    .toList();
            if (!devices.isEmpty()) {
                check(devices.get(world.rank() % devices.size()));
            }
        }
        return allPassed && !broken;
    }

    private void check(Device device) {
        String vendor = Vendor.valueOf(device.vendor().name()).title();
        if (!device.canAllocate(MemoryKind.DEVICE)) {
            say(row(vendor, "skipped", "jmpi cannot allocate its memory"));
            return;
        }
        for (MemoryKind kind : List.of(MemoryKind.DEVICE, MemoryKind.UNIFIED, MemoryKind.PINNED)) {
            check(
                    vendor + " " + kind.name().toLowerCase(Locale.ROOT),
                    bytes -> mpi.allocate(Datatype.BYTE, bytes, kind, device));
        }
    }

    /** After a failure the ranks may be out of step, so nothing more is tried. */
    private void check(String name, LongFunction<MpiBuffer> allocator) {
        try {
            if (!broken) {
                move(name, allocator);
            }
        } catch (MpiException e) {
            System.out.println(row(name, "FAILED", String.valueOf(e.getMessage())));
            broken = true;
        }
    }

    private void move(String name, LongFunction<MpiBuffer> allocator) {
        boolean right = true;
        String methods = "";
        for (int size : SIZES) {
            try (MpiBuffer out = allocator.apply(size);
                    MpiBuffer in = allocator.apply(size)) {
                out.copyFrom(MpiBuffer.of(pattern(size, world.rank())));
                Request receive = world.irecv(in, peer, 0);
                Operation transfer = Objects.requireNonNull(RuntimeAccess.operationOf(receive));
                world.send(out, peer, 0);
                receive.await();
                right &= takeAndCompare(in, peer);
                try (Window window = Window.create(world, in)) {
                    window.fence();
                    window.put(out, peer, 0);
                    window.fence();
                    out.copyFrom(MpiBuffer.of(new byte[size]));
                    window.get(out, peer, 0);
                    window.fence();
                    methods = "messages "
                            + transfer.method().description() + "; windows "
                            + (RuntimeAccess.coreOf(window).reachesDirectly(peer) ? "one-sided" : "by messages");
                }
                right &= takeAndCompare(in, peer);
                right &= takeAndCompare(out, world.rank());
            }
        }
        boolean[] everywhere = {right};
        world.allReduce(MpiBuffer.of(everywhere), Op.LAND);
        allPassed &= everywhere[0];
        say(row(name, everywhere[0] ? "ok" : "WRONG", methods));
    }

    /** Also zeroes the buffer, so that the next step cannot pass on this one's bytes. */
    private static boolean takeAndCompare(MpiBuffer buffer, int sender) {
        byte[] found = new byte[(int) buffer.byteSize()];
        buffer.copyTo(MpiBuffer.of(found));
        buffer.copyFrom(MpiBuffer.of(new byte[found.length]));
        return Arrays.equals(found, pattern(found.length, sender));
    }

    private static byte[] pattern(int size, int sender) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size + sender).nextBytes(bytes);
        return bytes;
    }

    private static String row(String name, String result, String detail) {
        return String.format("  %-20s%-9s%s", name, result, detail);
    }

    private void say(String line) {
        if (world.rank() == 0) {
            System.out.println(line);
        }
    }
}
