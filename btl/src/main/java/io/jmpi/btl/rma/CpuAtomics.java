package io.jmpi.btl.rma;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.sys.NativeMemory;
import java.lang.invoke.VarHandle;

/**
 * Updates native memory with the processor's atomic instructions. The updates are atomic across all threads
 * and processes that map it. An element that is not aligned has no such instruction and is updated plainly, so all who
 * update it must go through one lock. Elements are passed as their sign-extended bits.
 */
public final class CpuAtomics {
    /** Stands for the address of operands that are not needed, or of results that are not wanted. */
    public static final long NONE = 0;

    private CpuAtomics() {}

    /** Updates {@code count} elements in turn. The operator must accept the type. */
    public static void update(ReduceOp op, ElementType type, long address, long operands, long results, long count) {
        for (long at = 0; at < count * type.bytes(); at += type.bytes()) {
            long before = getAndUpdate(op, type, address + at, operands == NONE ? 0 : type.get(operands + at));
            if (results != NONE) {
                type.put(results + at, before);
            }
        }
    }

    /** Replaces an element if its bits are the low bits of {@code expected}, and returns what it was before. */
    public static long compareAndSwap(ElementType type, long address, long expected, long replacement) {
        long before;
        do {
            before = load(type, address);
        } while (before == signExtend(type, expected) && !trySwap(type, address, before, replacement));
        return before;
    }

    private static long getAndUpdate(ReduceOp op, ElementType type, long address, long operand) {
        if (op == ReduceOp.SUM && !type.isFloatingPoint() && type.bytes() >= Integer.BYTES && type.isAligned(address)) {
            return type.bytes() == Long.BYTES
                    ? NativeMemory.getAndAddLong(address, operand)
                    : NativeMemory.getAndAddInt(address, (int) operand);
        }
        long before;
        do {
            before = load(type, address);
        } while (op != ReduceOp.NO_OP && !trySwap(type, address, before, op.applyToBits(type, before, operand)));
        return before;
    }

    private static long load(ElementType type, long address) {
        if (!type.isAligned(address)) {
            VarHandle.acquireFence();
            return type.get(address);
        }
        return type.bytes() == Long.BYTES
                ? NativeMemory.getLongAcquire(address)
                : signExtend(type, NativeMemory.getIntAcquire(wordOf(address)) >> shiftOf(address));
    }

    /** The JVM swaps nothing narrower than an int, so a narrow element is swapped along with its neighbours. */
    private static boolean trySwap(ElementType type, long address, long expected, long replacement) {
        if (!type.isAligned(address)) {
            type.put(address, replacement);
            return true;
        }
        if (type.bytes() == Long.BYTES) {
            return NativeMemory.compareAndSetLong(address, expected, replacement);
        }
        int shift = shiftOf(address);
        int mask = -1 >>> (Integer.SIZE - Byte.SIZE * type.bytes()) << shift;
        int neighbours = NativeMemory.getIntAcquire(wordOf(address)) & ~mask;
        return NativeMemory.compareAndSetInt(
                wordOf(address),
                neighbours | (((int) expected << shift) & mask),
                neighbours | (((int) replacement << shift) & mask));
    }

    private static long signExtend(ElementType type, long bits) {
        int unused = Long.SIZE - Byte.SIZE * type.bytes();
        return bits << unused >> unused;
    }

    private static long wordOf(long address) {
        return address & -Integer.BYTES;
    }

    /** Both supported processors are little-endian. */
    private static int shiftOf(long address) {
        return (int) (address % Integer.BYTES) * Byte.SIZE;
    }
}
