package io.jmpi.mtl.ofi;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.RndvTransfer;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.Registration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A transfer that may keep its operation's buffer registered with a fabric. */
abstract class RegisteredTransfer<O extends Operation, S extends Enum<S>> extends RndvTransfer<O, S> {
    @Nullable
    Registration registration;

    /** Registers the first {@code count} bytes of an operation's buffer, or returns null if they have to be staged. */
    static @Nullable Registration register(Operation operation, Registrar registrar, long count) {
        Memory memory = operation.memory();
        if ((operation.isStable() && memory.isMappedFile()) || (memory.isOnDevice() && memory.range() == null)) {
            return null;
        }
        if (memory.isOnDevice() || memory instanceof OwnedMemory) {
            return registrar.acquire(Objects.requireNonNull(memory.range()), operation.offset(), count);
        }
        return operation.isStable() ? registrar.acquire(operation.addressAt(0), count, memory.location()) : null;
    }

    /** Where a fabric finds the byte at the {@link #position} of a registered buffer. */
    final long registeredAddress() {
        O operation = operation();
        return operation.hasAddress()
                ? operation.addressAt(position)
                : Objects.requireNonNull(operation.memory().range()).address() + operation.offset() + position;
    }

    @Override
    protected final void onBufferReleased() {
        if (registration != null) {
            registration.release();
            registration = null;
        }
    }
}
