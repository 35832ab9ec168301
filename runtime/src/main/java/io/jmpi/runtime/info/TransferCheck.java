package io.jmpi.runtime.info;

import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.Arrays;
import java.util.function.LongFunction;

/** Sends, puts and gets one kind of memory, and compares every byte. */
final class TransferCheck {
    /** Either side of the eager limit. The methods that are reported are those of the last. */
    private static final int[] SIZES = {8, (4 << 20) + 8};

    private final CheckRanks ranks;
    private final LongFunction<MpiBuffer> allocator;
    private boolean right = true;
    private TransferMethod method = TransferMethod.EAGER;
    private boolean oneSided;

    TransferCheck(CheckRanks ranks, LongFunction<MpiBuffer> allocator) {
        this.ranks = ranks;
        this.allocator = allocator;
    }

    Finding run() {
        for (int size : SIZES) {
            try (MpiBuffer out = allocator.apply(size);
                    MpiBuffer in = allocator.apply(size)) {
                out.copyFrom(MpiBuffer.of(CheckRanks.pattern(size, ranks.rank())));
                send(out, in);
                putAndGet(out, in);
            }
        }
        right = ranks.bothFind(right);
        return Finding.of(
                right, "messages " + method.description() + "; windows " + (oneSided ? "one-sided" : "by messages"));
    }

    /** Whether the long messages of {@link #run} went by the driver's IPC, in both directions. */
    Finding ipc(boolean oneDevice) {
        if (!ranks.bothFind(method == TransferMethod.IPC)) {
            return new Finding(Finding.Result.SLOW, "a long message did not go from device to device");
        }
        return Finding.of(right, "each process read the other's memory, on " + (oneDevice ? "one GPU" : "two GPUs"));
    }

    private void send(MpiBuffer out, MpiBuffer in) {
        Communicator world = ranks.world();
        Request receive = world.irecv(in, ranks.peer(), 0);
        Operation transfer = requireNonNull(RuntimeAccess.operationOf(receive));
        world.send(out, ranks.peer(), 0);
        receive.await();
        method = transfer.method();
        compare(in, ranks.peer());
    }

    private void putAndGet(MpiBuffer out, MpiBuffer in) {
        try (Window window = Window.create(ranks.world(), in)) {
            window.fence();
            window.put(out, ranks.peer(), 0);
            window.fence();
            out.copyFrom(MpiBuffer.of(new byte[(int) out.byteSize()]));
            window.get(out, ranks.peer(), 0);
            window.fence();
            oneSided = RuntimeAccess.coreOf(window).reachesDirectly(ranks.peer());
        }
        compare(in, ranks.peer());
        compare(out, ranks.rank());
    }

    private void compare(MpiBuffer buffer, int sender) {
        right &= Arrays.equals(CheckRanks.take(buffer), CheckRanks.pattern((int) buffer.byteSize(), sender));
    }
}
