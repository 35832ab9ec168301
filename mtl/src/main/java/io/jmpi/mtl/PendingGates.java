package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.mtl.progress.PendingWork;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@link Gate}s that have yet to open. Each poll asks about a few of them, in turn. Needs the engine's lock. */
final class PendingGates extends PendingWork.Task {
    private static final int QUERIES_PER_POLL = 8;

    private final PendingWork pendingWork;
    private final ArrayDeque<Gate> gates = new ArrayDeque<>(0);

    PendingGates(PendingWork pendingWork) {
        this.pendingWork = pendingWork;
    }

    /** Returns a gate, which is open already if the event is done. Until it opens, it is the operation's gate. */
    Gate add(DeviceEvent event, @Nullable Operation operation) {
        Gate gate = new Gate(event, operation);
        if (operation != null) {
            operation.gate = gate;
        }
        if (gate.tryOpen()) {
            release(gate);
        } else {
            gates.add(gate);
            pendingWork.retry(this);
        }
        return gate;
    }

    boolean isEmpty() {
        return gates.isEmpty();
    }

    /** The receives of a context that wait for their gates. */
    List<Receive> receivesIn(long context) {
        List<Receive> receives = new ArrayList<>();
        for (Gate gate : gates) {
            if (!gate.isClosed() && gate.operation instanceof Receive receive && receive.context == context) {
                receives.add(receive);
            }
        }
        return receives;
    }

    /** Forgets all gates, because the engine has stopped, and shows the operations that were waiting for them. */
    void clear(Consumer<Operation> visitor) {
        for (Gate gate; (gate = gates.peek()) != null; gates.remove()) {
            if (gate.operation != null && !gate.isClosed()) {
                visitor.accept(gate.operation);
            }
        }
    }

    @Override
    protected int resume() {
        int opened = 0;
        for (int left = Math.min(gates.size(), QUERIES_PER_POLL); left > 0 && !gates.isEmpty(); left--) {
            Gate gate = gates.remove();
            if (gate.isClosed()) {
                continue;
            }
            if (gate.tryOpen()) {
                opened++;
                release(gate);
            } else {
                gates.add(gate);
            }
        }
        if (!gates.isEmpty()) {
            pendingWork.retry(this);
        }
        return opened;
    }

    private static void release(Gate gate) {
        if (gate.operation != null) {
            gate.operation.gate = null;
            AcceleratorException failure = gate.failure();
            if (failure != null) {
                gate.operation.fault(failure);
            }
        }
        if (gate.whenOpen != null) {
            gate.whenOpen.run();
        }
    }
}
