package io.jmpi.accelerator.nccl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * An {@code ncclComm_t} with its stream, for the one platform thread that made this object. The communicator is of the
 * nonblocking kind, since no other can be aborted while it connects.
 */
final class NcclHandle implements AutoCloseable {
    private final NcclLibrary library;
    private final Accelerator device;
    private final int rank;
    private final int size;

    /** Waits until a condition is true, or throws because the communicator has to be aborted. */
    private final Consumer<BooleanSupplier> waiter;

    private final Arena arena = Arena.ofConfined();

    /** Some releases go on using this word after the call that fills it has returned. */
    private final MemorySegment communicator = arena.allocate(JAVA_LONG);

    private final MemorySegment state = arena.allocate(JAVA_INT);
    private boolean isCurrent;
    private long stream;

    NcclHandle(NcclLibrary library, Accelerator device, int rank, int size, Consumer<BooleanSupplier> waiter) {
        this.library = library;
        this.device = device;
        this.rank = rank;
        this.size = size;
        this.waiter = waiter;
    }

    /** This also has the library listen for the ranks that are given the id. */
    void makeId(byte[] id) {
        makeDeviceCurrent();
        MemorySegment made = arena.allocate(NcclAbi.NCCL_UNIQUE_ID_BYTES, Long.BYTES);
        library.require("ncclGetUniqueId", made.address());
        MemorySegment.copy(made, JAVA_BYTE, 0, id, 0, NcclAbi.NCCL_UNIQUE_ID_BYTES);
    }

    /** Returns once all ranks have connected. */
    void connect(byte[] id) {
        makeDeviceCurrent();
        stream = device.createStream();
        MemorySegment config = arena.allocate(NcclAbi.CONFIG_BYTES, Long.BYTES);
        config.set(JAVA_LONG, NcclAbi.OFFSET_OF_SIZE, NcclAbi.CONFIG_BYTES);
        config.set(JAVA_INT, NcclAbi.OFFSET_OF_MAGIC, NcclAbi.CONFIG_MAGIC);
        config.set(JAVA_INT, NcclAbi.OFFSET_OF_VERSION, NcclAbi.CONFIG_VERSION);
        config.set(JAVA_INT, NcclAbi.OFFSET_OF_BLOCKING, 0);
        String function = "ncclCommInitRankConfig";
        int status = Native.linkAndCall(
                library.functions.function(function), 2, id, communicator.address(), size, rank, config.address());
        library.check(function, status);
        waiter.accept(() -> hasSettled(function));
    }

    /** Returns once the device has carried the operation out. If this throws, it may be under way until the close. */
    void run(NcclOperation operation) {
        String function = issue(operation);
        // The library's own thread queues the kernel. An event that was recorded before that would not follow it.
        waiter.accept(() -> hasSettled(function));
        DeviceEvent end = device.markStream(stream);
        waiter.accept(() -> {
            boolean ended = end.isDone();
            return hasSettled(function) && ended;
        });
    }

    /** Aborts what is under way, frees the communicator, and returns once the device touches no buffer any more. */
    @Override
    public void close() {
        try {
            if (address() != 0) {
                library.functions.callInt("ncclCommAbort", address());
            }
            if (stream != 0) {
                closeStream();
            }
        } finally {
            if (isCurrent) {
                device.leaveContext();
            }
            arena.close();
        }
    }

    /** Where several ranks share a process, only the last to abort waits for the kernels within that call. */
    private void closeStream() {
        try {
            device.markStream(stream).await();
            device.destroyStream(stream);
        } catch (AcceleratorException failedDevice) {
            // A device that has failed runs nothing more, and refuses every call.
        }
    }

    private void makeDeviceCurrent() {
        if (!isCurrent) {
            device.enterContext();
            isCurrent = true;
        }
        // A look-up in RCCL also searches the HIP that it is linked with.
        int status = device.vendor() == Vendor.ROCM ? library.functions.callInt("hipSetDevice", device.ordinal()) : 0;
        if (status != 0) {
            throw new AcceleratorException("hipSetDevice failed with status " + status);
        }
    }

    /** Returns the name of the function to blame for a later error. */
    private String issue(NcclOperation operation) {
        long in = operation.in();
        long out = operation.out();
        long count = operation.count();
        int type = requireNonNull(NcclAbi.codeOf(operation.type()));
        NcclOperation.Operator operator = operation.operator();
        int op = operator == null ? 0 : NcclAbi.codeOf(operator);
        return switch (operation.kind()) {
            case ALL_REDUCE -> call("ncclAllReduce", in, out, count, type, op, address(), stream);
            case REDUCE -> call("ncclReduce", in, out, count, type, op, operation.root(), address(), stream);
            case REDUCE_SCATTER -> call("ncclReduceScatter", in, out, count, type, op, address(), stream);
            case ALL_GATHER -> call("ncclAllGather", in, out, count, type, address(), stream);
            case BROADCAST -> call("ncclBroadcast", in, out, count, type, operation.root(), address(), stream);
            case ALL_TO_ALL -> {
                long blockBytes = count * operation.type().bytes();
                library.require("ncclGroupStart");
                try {
                    for (int peer = 0; peer < size; peer++) {
                        library.require("ncclSend", in + peer * blockBytes, count, type, peer, address(), stream);
                        library.require("ncclRecv", out + peer * blockBytes, count, type, peer, address(), stream);
                    }
                } catch (AcceleratorException refusal) {
                    // Within a group, the abort would only be queued.
                    library.functions.callInt("ncclGroupEnd");
                    throw refusal;
                }
                yield call("ncclGroupEnd");
            }
        };
    }

    private String call(String function, long... arguments) {
        library.require(function, arguments);
        return function;
    }

    /** Whether the library has finished its part of the last call. Throws if the communicator has failed. */
    private boolean hasSettled(String function) {
        library.require("ncclCommGetAsyncError", address(), state.address());
        int status = state.get(JAVA_INT, 0);
        library.check(function, status);
        return status == NcclAbi.NCCL_SUCCESS;
    }

    private long address() {
        return communicator.get(JAVA_LONG, 0);
    }
}
