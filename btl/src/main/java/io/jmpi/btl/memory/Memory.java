package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeView;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that can be sent or received. The engine needs only the two copies, so the bytes may lie anywhere and need not
 * be contiguous. If there is an {@link #address}, the engine uses it wherever the {@link Lifetime} makes that safe.
 *
 * <p>A copy throws {@link IllegalStateException} if the memory has been freed, or its mapped file has been cut short.
 * A copy that a driver refuses throws {@link io.jmpi.accelerator.AcceleratorException}. If the memory is {@linkplain
 * #isOnDevice on a device}, those two copies wait for it, so code under a rank's lock uses {@link #startCopyTo} and
 * {@link #startCopyFrom}.
 */
public interface Memory {
    /** What {@link #address} and {@link #offsetIn} return when there is none. */
    long NOWHERE = 0;

    /** How the memory can disappear under an operation. */
    enum Lifetime {
        /** It cannot, so a peer or a NIC may write to it. */
        STABLE,
        /** Only one thread can touch or free it, so it is stable while that thread is blocked in a call. */
        CONFINED,
        /** Any thread may free it at any time. */
        CLOSABLE
    }

    /** The user's own memory. */
    static Memory of(MemorySegment segment, MemoryLocation location) {
        return location.isOnDevice()
                ? new DeviceMemory(segment, location)
                : new SegmentMemory(segment, location, segment.isNative() && location.kind() == MemoryType.HOST);
    }

    Lifetime lifetime();

    /** Copies bytes out to native host memory. */
    void copyTo(long offset, long to, long length);

    /** Copies bytes in from native host memory. */
    void copyFrom(long from, long offset, long length);

    /** As the other {@code copyTo}, for a caller that has a view, which makes the copy of an array cheaper. */
    default void copyTo(long offset, NativeView to, int at, int length) {
        copyTo(offset, to.address + at, length);
    }

    default void copyFrom(NativeView from, int at, long offset, int length) {
        copyFrom(from.address + at, offset, length);
    }

    /**
     * Starts to copy bytes out to a {@link StagingBuffer}, and never waits for a device. The caller keeps the buffer,
     * and keeps this memory {@linkplain #retain retained}, until the event is done. If this throws, nothing is under
     * way.
     */
    default DeviceEvent startCopyTo(long offset, long to, long length) {
        copyTo(offset, to, length);
        return DeviceEvent.DONE;
    }

    /** The reverse of {@link #startCopyTo}. */
    default DeviceEvent startCopyFrom(long from, long offset, long length) {
        copyFrom(from, offset, length);
        return DeviceEvent.DONE;
    }

    /**
     * Starts to fill a {@link #range} on a device with a whole payload that the device can read, such as a peer's
     * memory that it has opened. A reduction's receive combines the payload instead. So once this has returned, the
     * payload must not be delivered again in another way, even if the event fails.
     */
    default DeviceEvent startCopyFromDevice(long from, long offset, long length) {
        return location()
                .requireDevice()
                .startCopy(Objects.requireNonNull(range()).address() + offset, from, length);
    }

    default MemoryLocation location() {
        return MemoryLocation.HOST;
    }

    /** Where all the bytes lie, if they are contiguous and can neither move nor be freed under an operation. */
    default @Nullable BufferRange range() {
        return null;
    }

    default boolean isOnDevice() {
        return location().isOnDevice();
    }

    default boolean isCopyable() {
        return location().isCopyable();
    }

    default boolean isReadOnly() {
        return false;
    }

    /** Whether the copy that is about to be made should be a {@link Memcpy} one. An array counts it as made. */
    default boolean suitsMemcpy(long length) {
        return false;
    }

    /**
     * Whether a file lies behind the memory. The file can be cut short at any time, and C code that then touches the
     * memory crashes the process. So such memory is only ever touched by the JVM's own accesses, or by the kernel. See
     * {@link #mustProbe} before calling this under a rank's lock.
     */
    default boolean isMappedFile() {
        return false;
    }

    /**
     * Whether {@link #isMappedFile} and {@link #range} would first have to ask the kernel. That takes a millisecond,
     * and so must not happen under a rank's lock. This never blocks, and stays false once it has been.
     */
    default boolean mustProbe() {
        return false;
    }

    /**
     * Must follow any access to the {@link #segment} or the {@link #address}, as {@link AccessFaults} shows. The two
     * copies need no such call.
     *
     * @throws InternalError if the access went beyond the end of a mapped file
     */
    default void checkFaults(long length) {}

    /** False once the memory's owner has freed it. Any thread may ask. */
    default boolean isAlive() {
        return true;
    }

    /** Where the bytes lie if they are contiguous host memory that cannot move, or else {@link #NOWHERE}. */
    default long address() {
        return NOWHERE;
    }

    /** Where the bytes lie in {@code heap}, or {@link #NOWHERE}. */
    default long offsetIn(SharedHeap heap) {
        return NOWHERE;
    }

    /** The bytes as a segment, or null. Memory with an address has one, which a native call can hold open. */
    default @Nullable MemorySegment segment() {
        return null;
    }

    /** Begins an operation's use of the memory, or throws {@link IllegalStateException} if it has been freed. */
    default void retain() {}

    /** Ends what {@link #retain} began. */
    default void release() {}
}
