package io.jmpi.runtime.coll.device;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.runtime.coll.DeviceWait;
import io.jmpi.sys.Nonce;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * The kernels by which other ranks of this process read one rank's buffers. Another process has a mapping of its own,
 * which outlasts the owner's. These use the owner's addresses, and fault if the program frees the memory. So a run that
 * is given up admits no further kernel, and waits for those that it has admitted.
 */
final class LocalReaders {
    static final long THIS_PROCESS = Nonce.next();

    private static final AtomicLong LAST_SERIAL = new AtomicLong();
    private static final Map<Long, DeviceWait> ADMITTING = new ConcurrentHashMap<>();

    /** The owner polls their events itself, and so does not depend on the progress of the other ranks. */
    final DeviceWait kernels = new DeviceWait();

    private long serial;

    /** Admits kernels until {@link #stopAdmitting}, and returns the number by which their ranks ask for that. */
    long startAdmitting() {
        serial = LAST_SERIAL.incrementAndGet();
        ADMITTING.put(serial, kernels);
        return serial;
    }

    void stopAdmitting() {
        ADMITTING.remove(serial);
    }

    /** Launches a kernel if all those owners admit it. Otherwise it launches nothing, and the event is done. */
    static DeviceEvent launchIfAdmitted(List<Long> owners, Supplier<DeviceEvent> launch) {
        AtomicReference<DeviceEvent> outcome = new AtomicReference<>(() -> false);
        DeviceEvent event = DeviceEvent.DONE;
        try {
            if (owners.stream()
                    .allMatch(owner -> tryAdmit(owner, () -> outcome.get().isDone()))) {
                event = launch.get();
            }
            return event;
        } finally {
            outcome.set(event);
        }
    }

    private static boolean tryAdmit(long owner, DeviceEvent kernel) {
        DeviceWait admitted = ADMITTING.computeIfPresent(owner, (_, kernels) -> {
            kernels.add(kernel);
            return kernels;
        });
        return admitted != null;
    }
}
