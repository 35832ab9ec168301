package io.jmpi.runtime.p2p;

import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.runtime.comm.CommCore;
import io.jmpi.runtime.comm.Waiter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One wait for the first of several operations to end. */
public final class WaitAny implements Waiter.AnyOf {
    private final List<Operation> operations = new ArrayList<>();
    private final List<CommCore> comms = new ArrayList<>();

    public void add(CommCore comm, Operation operation) {
        Operations.checkThread(operation);
        operations.add(operation);
        comms.add(comm);
    }

    /** Returns at once if nothing was added. If it throws, the operations stay pending. */
    public void await(long timeoutNanos, long start) {
        if (operations.isEmpty()) {
            return;
        }
        CommCore first = comms.getFirst();
        for (CommCore comm : comms) {
            if (!comm.engine.equals(first.engine)) {
                throw new IllegalArgumentException(
                        "the requests belong to more than one Mpi; await each Mpi's separately");
            }
        }
        if (first.waiter.awaitBriefly(this, timeoutNanos, start)) {
            return;
        }
        if (operations.size() == 1) {
            Operations.awaitRest(first, operations.getFirst(), timeoutNanos, start, null);
        } else {
            String call = Operations.describe(operations.getFirst()) + " (one of " + operations.size()
                    + " requests that may end the wait)";
            first.waiter.awaitRest(this, timeoutNanos, start, () -> call, this::commonFailure);
        }
    }

    @Override
    public boolean isDone() {
        for (Operation operation : operations) {
            if (operation.isDone()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean tryUnparkWhenDone(Thread thread) {
        for (Operation operation : operations) {
            if (!operation.tryUnparkWhenDone(thread)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public List<Integer> peers() {
        return operations.stream()
                .map(operation -> operation instanceof Waiter.Collective ? Engine.ANY_SOURCE : operation.peer())
                .toList();
    }

    /** The wait fails only if none of the operations can end. */
    private @Nullable Failure commonFailure() {
        Failure failure = null;
        for (int i = 0; i < operations.size(); i++) {
            failure = operations.get(i).isDone() ? null : comms.get(i).failureOf(operations.get(i));
            if (failure == null) {
                break;
            }
        }
        return failure;
    }
}
