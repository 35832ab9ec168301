package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Field;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.mr.DeviceContext;
import io.jmpi.ofi.provider.FiInfo;
import io.jmpi.ofi.provider.Hints;
import io.jmpi.ofi.provider.Provider;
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
 * writes are in no order. Atomics work on host memory, at both ends. All the local
 * buffers of one atomic lie in one registration.
 */
public final class Rma {
    private static final long DELIVERED = Abi.FI_COMPLETION | Abi.FI_DELIVERY_COMPLETE;

    private static final Set<String> IN_SOFTWARE = Set.of(Provider.EFA, Provider.SHM);

    private final long fid;
    private final DeviceContext deviceContext;
    private final long maxSize;
    private final boolean hasAtomics;
    private final boolean ordersAtomics;
    private final boolean canRead;

    /** The shm provider of 1.17 frees its buffer twice if it is to report the delivery of a plain update. */
    private final boolean mustFetch;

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
    private final long descriptors = structs.allocate(JAVA_LONG).address();
    private final long maxCount = structs.allocate(JAVA_LONG).address();

    private boolean closed;

    /** What every call takes: {@code length} bytes in a local buffer, and as many at a remote address. */
    public record Call(long buffer, long length, long descriptor, long peer, long remote, long key, long context) {}

    Rma(Library library, long fid, DeviceContext deviceContext, FiInfo info, long maxSize) {
        this.deviceContext = deviceContext;
        this.fid = fid;
        this.maxSize = maxSize;
        canRead = !info.name().equals("tcp") || library.isAtLeast(1, 18);
        // Only atomics that the target applies while it polls are used. A NIC's would race with the emulated ones.
        hasAtomics = info.hasCapability(Abi.FI_ATOMIC) && (IN_SOFTWARE.contains(info.name()) || info.isUnderRxm());
        mustFetch = info.name().equals(Provider.SHM);
        // rxm sends each atomic as a message, and so keeps an order that tcp below it cannot promise.
        ordersAtomics = hasAtomics && (info.hasOrder(Hints.ATOMIC_ORDER) || info.isUnderRxm());

        write = Abi.OPS_RMA_WRITEMSG.function(Abi.EP_RMA.get(fid));
        read = Abi.OPS_RMA_READMSG.function(Abi.EP_RMA.get(fid));
        update = atomicFunction(Abi.OPS_ATOMIC_WRITEMSG);
        fetchAndUpdate = atomicFunction(Abi.OPS_ATOMIC_READWRITEMSG);
        compareAndSwap = atomicFunction(Abi.OPS_ATOMIC_COMPWRITEMSG);

        Abi.MSG_RMA_MSG_IOV.set(transfer, localBytes);
        Abi.MSG_RMA_DESC.set(transfer, descriptors);
        Abi.MSG_RMA_IOV_COUNT.set(transfer, 1);
        Abi.MSG_RMA_RMA_IOV.set(transfer, remoteBytes);
        Abi.MSG_RMA_RMA_IOV_COUNT.set(transfer, 1);
        Abi.MSG_ATOMIC_MSG_IOV.set(atomic, operandElements);
        Abi.MSG_ATOMIC_DESC.set(atomic, descriptors);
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

    /** False for the tcp provider of 1.17, which crashes if a connection ends in the middle of a read. */
    public boolean canRead() {
        return canRead;
    }

    public long write(Call call) {
        return transfer(
                write,
                DELIVERED,
                call.buffer,
                call.length,
                call.descriptor,
                call.peer,
                call.remote,
                call.key,
                call.context);
    }

    public long read(Call call) {
        return read(call.buffer, call.length, call.descriptor, call.peer, call.remote, call.key, call.context);
    }

    /** As the other {@code read}, without an object for the arguments. */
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
        NativeMemory.putLong(descriptors, descriptor);
        Abi.RMA_IOV_ADDR.set(remoteBytes, remote);
        Abi.RMA_IOV_LEN.set(remoteBytes, length);
        Abi.RMA_IOV_KEY.set(remoteBytes, key);
        Abi.MSG_RMA_ADDR.set(transfer, peer);
        Abi.MSG_RMA_CONTEXT.set(transfer, context);
        return deviceContext.invoke(function, fid, transfer, flags, 0, 0, 0, 0, 0);
    }

    /** The most elements that {@link #update} takes, or 0 if the update has to be emulated. */
    public long maxCount(ReduceOp op, ElementType type) {
        int typeCode = AtomicCodes.of(type, op);
        if (typeCode == AtomicCodes.NONE || !op.accepts(type)) {
            return 0;
        }
        long fetched = maxCount(Abi.OPS_ATOMIC_READWRITEVALID, AtomicCodes.of(op), typeCode);
        return op == ReduceOp.NO_OP
                ? fetched
                : Math.min(fetched, maxCount(Abi.OPS_ATOMIC_WRITEVALID, AtomicCodes.of(op), typeCode));
    }

    public boolean canCompareAndSwap(ElementType type) {
        return maxCount(Abi.OPS_ATOMIC_COMPWRITEVALID, Abi.FI_CSWAP, AtomicCodes.ofBits(type)) > 0;
    }

    private long maxCount(Field query, int op, int type) {
        if (closed || !hasAtomics) {
            return 0;
        }
        int result = (int) Native.invoke(atomicFunction(query), fid, type, op, maxCount, 0, 0, 0, 0);
        return result == 0 ? NativeMemory.getLong(maxCount) : 0;
    }

    /**
     * Combines from 1 to {@link #maxCount(ReduceOp, ElementType)} operands into the peer's elements. The buffer must be
     * readable even for {@link ReduceOp#NO_OP}, since EFA copies it.
     *
     * @param results room for what the elements were, which some providers fill even without {@code fetch}
     */
    public long update(Call call, ReduceOp op, ElementType type, boolean fetch, long results) {
        if (closed || !hasAtomics) {
            return unavailable();
        }
        describeAtomic(call, AtomicCodes.of(op), AtomicCodes.of(type, op), call.length / type.bytes(), results);
        return fetch || mustFetch
                ? Native.invoke(fetchAndUpdate, fid, atomic, resultElements, descriptors, 1, DELIVERED, 0, 0)
                : Native.invoke(update, fid, atomic, DELIVERED, 0, 0, 0, 0, 0);
    }

    /** Replaces one element by the buffer's if its bits equal those at {@code expected}, and stores what it was. */
    public long compareAndSwap(Call call, ElementType type, long expected, long result) {
        if (closed || !hasAtomics) {
            return unavailable();
        }
        describeAtomic(call, Abi.FI_CSWAP, AtomicCodes.ofBits(type), 1, result);
        Abi.IOC_ADDR.set(expectedElements, expected);
        Abi.IOC_COUNT.set(expectedElements, 1);
        return Native.invoke(
                compareAndSwap,
                fid,
                atomic,
                expectedElements,
                descriptors,
                1,
                resultElements,
                descriptors,
                1,
                DELIVERED);
    }

    private long unavailable() {
        return closed ? Endpoint.CLOSED : -Abi.FI_ENOSYS;
    }

    private void describeAtomic(Call call, int op, int type, long count, long results) {
        Abi.MSG_ATOMIC_OP.set(atomic, op);
        Abi.MSG_ATOMIC_DATATYPE.set(atomic, type);
        Abi.MSG_ATOMIC_ADDR.set(atomic, call.peer);
        Abi.MSG_ATOMIC_CONTEXT.set(atomic, call.context);
        Abi.IOC_ADDR.set(operandElements, call.buffer);
        Abi.IOC_COUNT.set(operandElements, count);
        Abi.IOC_ADDR.set(resultElements, results);
        Abi.IOC_COUNT.set(resultElements, count);
        NativeMemory.putLong(descriptors, call.descriptor);
        Abi.RMA_IOC_ADDR.set(remoteElements, call.remote);
        Abi.RMA_IOC_COUNT.set(remoteElements, count);
        Abi.RMA_IOC_KEY.set(remoteElements, call.key);
    }

    void close() {
        closed = true;
    }
}
