package io.jmpi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.GpuDevice;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.select.Accelerators;
import io.jmpi.runtime.datatype.BufferRef;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One accelerator of this host. Devices belong to the process, so all of its ranks see the same ones. Immutable. */
public final class Device {
    final Accelerator driver;

    /** A family of accelerators with one driver. */
    public enum Vendor {
        CUDA,
        ROCM,
        LEVEL_ZERO,
        NEURON,
        SYNAPSE_AI
    }

    Device(Accelerator driver) {
        this.driver = driver;
    }

    /** Starts the drivers that this host has, and lists their devices by vendor and ordinal. Empty if there is none. */
    public static List<Device> all() {
        try {
            return Accelerators.ofProcess().devices().stream().map(Device::new).toList();
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    /**
     * Starts one vendor's driver, and finds one of its devices.
     *
     * @throws MpiException with the reason, if there is no such device
     */
    public static Device of(Vendor vendor, int ordinal) {
        try {
            return new Device(
                    Accelerators.ofProcess().device(io.jmpi.accelerator.Vendor.valueOf(vendor.name()), ordinal));
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    public Vendor vendor() {
        return Vendor.valueOf(driver.vendor().name());
    }

    /** The device's number among those of its vendor, from 0, as the driver counts them. */
    public int ordinal() {
        return driver.ordinal();
    }

    /** Whether {@link Mpi#allocate(Datatype, long, MemoryKind, Device)} gives memory of this kind on this device. */
    public boolean canAllocate(MemoryKind kind) {
        return kind == MemoryKind.HOST || driver.canAllocate(kind.kind);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Device that && isSameAs(that.driver);
    }

    @Override
    public int hashCode() {
        return 31 * driver.vendor().iface() + driver.ordinal();
    }

    /** Such as {@code CUDA device 1}. */
    @Override
    public String toString() {
        return driver.toString();
    }

    /** Asks the drivers where a segment lies. */
    static MemoryLocation locate(MemorySegment segment) {
        if (!segment.isNative() || segment.address() == 0) {
            return MemoryLocation.HOST;
        }
        try {
            return Accelerators.ofProcess().locate(segment.address(), segment.byteSize());
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    /** Locates a segment that the caller says is this device's. The claim is checked unless the driver cannot tell. */
    MemoryLocation declare(MemorySegment segment) {
        MemoryLocation found = locate(segment);
        if (!(driver instanceof GpuDevice) && segment.isNative() && found.kind() == MemoryType.HOST) {
            return new MemoryLocation(MemoryType.DEVICE_ONLY, driver);
        }
        if (!isSameAs(found.device())) {
            throw new IllegalArgumentException("the segment is " + found + ", not memory of " + this
                    + "; leave the device out, and jmpi asks the driver");
        }
        return found;
    }

    /** A process may hold several copies of a driver, each with its own object for one device. */
    private boolean isSameAs(@Nullable Accelerator other) {
        return other != null && other.vendor() == driver.vendor() && other.ordinal() == driver.ordinal();
    }
}
