package io.jmpi.mtl.ofi;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.RndvTransfer;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.ofi.mr.Registration;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A transfer that may keep its operation's buffer, or a part of it, registered on each lane. */
abstract class RegisteredTransfer<O extends Operation, S extends Enum<S>> extends RndvTransfer<O, S> {
    private @Nullable Registration[] byLane = new Registration[1];
    private boolean registered;

    /**
     * Registers {@code count} bytes of an operation's buffer, or returns null if they have to be staged.
     *
     * @param total how many bytes move in one go on all lanes, which decides whether a copy would cost less
     */
    static @Nullable Registration register(Operation operation, Lane lane, long at, long count, long total) {
        Memory memory = operation.memory();
        if ((operation.isStable() && memory.isMappedFile()) || (memory.isOnDevice() && memory.range() == null)) {
            return null;
        }
        if (memory.isOnDevice() || memory instanceof OwnedMemory) {
            return lane.rail
                    .registrar()
                    .acquire(Objects.requireNonNull(memory.range()), operation.offset() + at, count, total);
        }
        return operation.isStable()
                ? lane.rail.registrar().acquire(operation.addressAt(at), count, memory.location(), total)
                : null;
    }

    /** Where a fabric finds a byte of a registered buffer. */
    static long registeredAddress(Operation operation, long at) {
        return operation.hasAddress()
                ? operation.addressAt(at)
                : Objects.requireNonNull(operation.memory().range()).address() + operation.offset() + at;
    }

    static TransferMethod methodOf(Operation operation, Lane lane, @Nullable Registration registration) {
        if (registration == null) {
            return TransferMethod.STAGED;
        }
        if (lane.rail.registrar().usesIpc(operation.memory().location())) {
            return TransferMethod.IPC;
        }
        return switch (registration.method()) {
            case HOST -> TransferMethod.REGISTERED;
            case DMABUF -> TransferMethod.DMABUF;
            case ADDRESS -> TransferMethod.ADDRESS;
            case STAGED -> TransferMethod.STAGED;
        };
    }

    final boolean isRegistered() {
        return registered;
    }

    final @Nullable Registration registration(Lane lane) {
        return lane.index < byLane.length ? byLane[lane.index] : null;
    }

    /**
     * Takes over a lane's registration. If that is null, it gives up the other lanes' too, since a buffer is either
     * registered or staged.
     *
     * @return {@link #isRegistered}
     */
    final boolean keep(Lane lane, @Nullable Registration registration) {
        if (registration == null) {
            onBufferReleased();
            return false;
        }
        if (lane.index >= byLane.length) {
            byLane = Arrays.copyOf(byLane, lane.index + 1);
        }
        byLane[lane.index] = registration;
        registered = true;
        return true;
    }

    @Override
    protected final void onBufferReleased() {
        for (int lane = 0; registered && lane < byLane.length; lane++) {
            Registration registration = byLane[lane];
            if (registration != null) {
                registration.release();
                byLane[lane] = null;
            }
        }
        registered = false;
    }
}
