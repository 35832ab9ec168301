package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Field;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.mr.DeviceContext;
import io.jmpi.ofi.provider.FiInfo;
import io.jmpi.ofi.provider.Hints;
import io.jmpi.ofi.provider.ShmRegion;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/**
 * The one-sided calls of an endpoint. They follow the rules of its other data calls, and each one that returns 0 ends
 * in {@link Endpoint#poll}: a write or an update only once it has taken effect at the peer, who must poll as well.
 *
 * <p>A remote address is the peer's {@code Registration.remoteAddress} plus an offset in bytes. Check it against the
 * exposed range first, since providers answer a bad one with a lost connection or by aborting the peer. Reads and
 * writes are in no order. Atomics work on host memory, at both ends, and counts are in elements.
 */
public final class Rma {

    private static final long DELIVERED = Abi.FI_COMPLETION | Abi.FI_DELIVERY_COMPLETE;

    private static final Set<String> IN_SOFTWARE = Set.of(Endpoint.EFA, ShmRegion.PROVIDER);

    private final long fid;
    private final DeviceContext deviceContext;
    private final long maxSize;
    private final boolean hasAtomics;
    private final boolean ordersAtomics;
    private final boolean updatesInPoll;
    private final boolean mustFetch;
    private final boolean canRead;

    private final MemorySegment write;
    private final MemorySegment read;
    private final MemorySegment update;
    private final MemorySegment fetchAndUpdate;
    private final MemorySegment compareAndSwap;

    /** Holds the structs below, which are filled anew for each call: the provider copies what it needs of them. */
    private final Arena structs = Arena.ofAuto();

    private final long transfer = Abi.struct(structs);
    private final long localBytes = Abi.struct(structs);
    private final long remoteBytes = Abi.struct(structs);
    private final long atomic = Abi.struct(structs);
    private final long operandElements = Abi.struct(structs);
    private final long expectedElements = Abi.struct(structs);
    private final long resultElements = Abi.struct(structs);
    private final long remoteElements = Abi.struct(structs);
    private final long localDescriptors = structs.allocate(JAVA_LONG).address();
    private final long expectedDescriptors = structs.allocate(JAVA_LONG).address();
    private final long resultDescriptors = structs.allocate(JAVA_LONG).address();
    private final long answer = structs.allocate(JAVA_LONG).address();

    private boolean closed;

    Rma(Library library, long fid, DeviceContext deviceContext, FiInfo offer, long maxSize) {
        this.deviceContext = deviceContext;
        this.fid = fid;
        this.maxSize = maxSize;
        canRead = !offer.name().equals("tcp") || library.isAtLeast(1, 18);
        hasAtomics = offer.hasCapability(Abi.FI_ATOMIC);
        mustFetch = offer.name().equals(ShmRegion.PROVIDER);
        // rxm sends each atomic as a message, and so keeps an order that tcp below it cannot promise.
        ordersAtomics = hasAtomics && (offer.hasOrder(Hints.ATOMIC_ORDER) || offer.isUnderRxm());
        updatesInPoll = IN_SOFTWARE.contains(offer.name()) || offer.isUnderRxm();

        write = Abi.OPS_RMA_WRITEMSG.function(Abi.EP_RMA.get(fid));
        read = Abi.OPS_RMA_READMSG.function(Abi.EP_RMA.get(fid));
        update = atomicFunction(Abi.OPS_ATOMIC_WRITEMSG);
        fetchAndUpdate = atomicFunction(Abi.OPS_ATOMIC_READWRITEMSG);
        compareAndSwap = atomicFunction(Abi.OPS_ATOMIC_COMPWRITEMSG);

        Abi.MSG_RMA_MSG_IOV.set(transfer, localBytes);
        Abi.MSG_RMA_DESC.set(transfer, localDescriptors);
        Abi.MSG_RMA_IOV_COUNT.set(transfer, 1);
        Abi.MSG_RMA_RMA_IOV.set(transfer, remoteBytes);
        Abi.MSG_RMA_RMA_IOV_COUNT.set(transfer, 1);
        Abi.MSG_ATOMIC_MSG_IOV.set(atomic, operandElements);
        Abi.MSG_ATOMIC_DESC.set(atomic, localDescriptors);
        Abi.MSG_ATOMIC_IOV_COUNT.set(atomic, 1);
        Abi.MSG_ATOMIC_RMA_IOV.set(atomic, remoteElements);
        Abi.MSG_ATOMIC_RMA_IOV_COUNT.set(atomic, 1);
    }

    /** A provider without atomics may have no table of them. */
    private MemorySegment atomicFunction(Field slot) {
        return hasAtomics ? slot.function(Abi.EP_ATOMIC.get(fid)) : MemorySegment.NULL;
    }

    /** The most bytes that a read or a write takes. */
    public long maxSize() {
        return maxSize;
    }

    /**
     * Whether atomics to one peer take effect in the order started. Otherwise wait for one before starting the next.
     */
    public boolean ordersAtomics() {
        return ordersAtomics;
    }

    /** Whether atomics take effect only while their target polls, and so never race with its own code. */
    public boolean updatesInPoll() {
        return updatesInPoll;
    }

    /** Whether {@link #update} has to be avoided: shm of 1.17 frees its buffer twice if delivery is to be reported. */
    public boolean mustFetch() {
        return mustFetch;
    }

    /** False for the tcp provider of 1.17, which crashes if a connection ends in the middle of a read. */
    public boolean canRead() {
        return canRead;
    }

    public long write(long buffer, long length, long descriptor, long peer, long remote, long key, long context) {
        return transfer(write, DELIVERED, buffer, length, descriptor, peer, remote, key, context);
    }

    public long read(long buffer, long length, long descriptor, long peer, long remote, long key, long context) {
        return transfer(read, Abi.FI_COMPLETION, buffer, length, descriptor, peer, remote, key, context);
    }

    private long transfer(
            MemorySegment function,
            long flags,
            long buffer,
            long length,
            long descriptor,
            long peer,
            long remote,
            long key,
            long context) {
        if (closed || length > maxSize) {
            return closed ? Endpoint.CLOSED : -Abi.FI_EMSGSIZE;
        }
        Abi.IOVEC_BASE.set(localBytes, buffer);
        Abi.IOVEC_LEN.set(localBytes, length);
        NativeMemory.putLong(localDescriptors, descriptor);
        Abi.RMA_IOV_ADDR.set(remoteBytes, remote);
        Abi.RMA_IOV_LEN.set(remoteBytes, length);
        Abi.RMA_IOV_KEY.set(remoteBytes, key);
        Abi.MSG_RMA_ADDR.set(transfer, peer);
        Abi.MSG_RMA_CONTEXT.set(transfer, context);
        return deviceContext.invoke(function, fid, transfer, flags, 0, 0, 0, 0, 0);
    }

    /** The most elements that {@link #update} takes, or 0 if the provider lacks the operation. */
    public long maxUpdateCount(FabricOp op, FabricType type) {
        return maxCount(Abi.OPS_ATOMIC_WRITEVALID, op.code, type);
    }

    /** The most elements that {@link #fetchAndUpdate} takes, or 0 if the provider lacks the operation. */
    public long maxFetchCount(FabricOp op, FabricType type) {
        return maxCount(Abi.OPS_ATOMIC_READWRITEVALID, op.code, type);
    }

    public boolean canCompareAndSwap(FabricType type) {
        return maxCount(Abi.OPS_ATOMIC_COMPWRITEVALID, Abi.FI_CSWAP, type) > 0;
    }

    private long maxCount(Field query, int op, FabricType type) {
        if (closed || !hasAtomics) {
            return 0;
        }
        int result = (int) Native.invoke(atomicFunction(query), fid, type.code, op, answer, 0, 0, 0, 0);
        return result == 0 ? NativeMemory.getLong(answer) : 0;
    }

    /** Combines operands into the peer's elements. The count is from 1 to {@link #maxUpdateCount}. */
    public long update(
            FabricOp op,
            FabricType type,
            long operands,
            long count,
            long descriptor,
            long peer,
            long remote,
            long key,
            long context) {
        if (closed || !hasAtomics) {
            return unavailable();
        }
        describeAtomic(op.code, type, operands, count, descriptor, peer, remote, key, context);
        return Native.invoke(update, fid, atomic, DELIVERED, 0, 0, 0, 0, 0);
    }

    /**
     * Does as {@link #update}, and stores what the elements were. The count is from 1 to {@link #maxFetchCount}.
     *
     * @param operands ignored, with its descriptor, for {@link FabricOp#READ}
     */
    public long fetchAndUpdate(
            FabricOp op,
            FabricType type,
            long operands,
            long count,
            long descriptor,
            long results,
            long resultDescriptor,
            long peer,
            long remote,
            long key,
            long context) {
        if (closed || !hasAtomics) {
            return unavailable();
        }
        if (op == FabricOp.READ) {
            // EFA copies operands even for a read, so it gets memory that is sure to be there.
            describeAtomic(op.code, type, results, count, resultDescriptor, peer, remote, key, context);
        } else {
            describeAtomic(op.code, type, operands, count, descriptor, peer, remote, key, context);
        }
        describeElements(resultElements, results, count, resultDescriptors, resultDescriptor);
        return Native.invoke(fetchAndUpdate, fid, atomic, resultElements, resultDescriptors, 1, DELIVERED, 0, 0);
    }

    /**
     * Replaces one element if it equals the expected one, and stores what it was. Floating-point types compare as
     * numbers, so use an integer type to compare bits.
     *
     * @param descriptor of the one registration in which {@code replacement} and {@code expected} both lie
     */
    public long compareAndSwap(
            FabricType type,
            long replacement,
            long expected,
            long descriptor,
            long result,
            long resultDescriptor,
            long peer,
            long remote,
            long key,
            long context) {
        if (closed || !hasAtomics) {
            return unavailable();
        }
        describeAtomic(Abi.FI_CSWAP, type, replacement, 1, descriptor, peer, remote, key, context);
        describeElements(expectedElements, expected, 1, expectedDescriptors, descriptor);
        describeElements(resultElements, result, 1, resultDescriptors, resultDescriptor);
        return Native.invoke(
                compareAndSwap,
                fid,
                atomic,
                expectedElements,
                expectedDescriptors,
                1,
                resultElements,
                resultDescriptors,
                1,
                DELIVERED);
    }

    private long unavailable() {
        return closed ? Endpoint.CLOSED : -Abi.FI_ENOSYS;
    }

    private void describeAtomic(
            int op,
            FabricType type,
            long operands,
            long count,
            long descriptor,
            long peer,
            long remote,
            long key,
            long context) {
        describeElements(operandElements, operands, count, localDescriptors, descriptor);
        Abi.RMA_IOC_ADDR.set(remoteElements, remote);
        Abi.RMA_IOC_COUNT.set(remoteElements, count);
        Abi.RMA_IOC_KEY.set(remoteElements, key);
        Abi.MSG_ATOMIC_ADDR.set(atomic, peer);
        Abi.MSG_ATOMIC_DATATYPE.set(atomic, type.code);
        Abi.MSG_ATOMIC_OP.set(atomic, op);
        Abi.MSG_ATOMIC_CONTEXT.set(atomic, context);
    }

    private static void describeElements(long elements, long address, long count, long descriptors, long descriptor) {
        Abi.IOC_ADDR.set(elements, address);
        Abi.IOC_COUNT.set(elements, count);
        NativeMemory.putLong(descriptors, descriptor);
    }

    void close() {
        closed = true;
    }
}
