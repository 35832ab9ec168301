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

/**
 * One accelerator of this host, such as a GPU. Devices belong to the process, so all ranks in one JVM see the same
 * ones. Immutable.
 *
 * {@snippet :
 * List<Device> devices = Device.all();
 * Device own = devices.get(mpi.localId() % devices.size()); // if the host has any
 * try (MpiBuffer onGpu = mpi.allocate(Datatype.FLOAT, 1024, MemoryKind.DEVICE, own)) {
 *     world.allReduce(onGpu, Op.SUM);
 * }
 * }
 */
public final class Device {
    final Accelerator driver;

    /** A family of accelerators with one driver. */
    public enum Vendor {
        /** NVIDIA's GPUs. */
        CUDA,
        /** AMD's GPUs. */
        ROCM,
        /** Intel's GPUs. */
        LEVEL_ZERO,
        /** AWS Trainium and Inferentia. */
        NEURON,
        /** Intel Gaudi. */
        SYNAPSE_AI
    }

    Device(Accelerator driver) {
        this.driver = driver;
    }

    /**
     * Starts the drivers that this host has, and lists their devices.
     *
     * @return the devices, sorted by vendor and ordinal; empty if there is none
     * @throws MpiException if a driver reports an error
     */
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
     * @param vendor the device's vendor
     * @param ordinal its number among that vendor's devices, from 0
     * @return the device
     * @throws MpiException if there is no such device; the message says why
     */
    public static Device of(Vendor vendor, int ordinal) {
        try {
            return new Device(
                    Accelerators.ofProcess().device(io.jmpi.accelerator.Vendor.valueOf(vendor.name()), ordinal));
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    /** {@return the family that this device belongs to} */
    public Vendor vendor() {
        return Vendor.valueOf(driver.vendor().name());
    }

    /** {@return the device's number among those of its vendor, from 0, as the driver counts them} */
    public int ordinal() {
        return driver.ordinal();
    }

    /**
     * Tells whether this device has a kind of memory.
     *
     * @param kind the kind of memory
     * @return true if {@link Mpi#allocate(Datatype, long, MemoryKind, Device)} supports that kind on this device
     */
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

    /** {@return the vendor and the ordinal, such as {@code CUDA device 1}} */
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
