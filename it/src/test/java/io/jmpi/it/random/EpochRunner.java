package io.jmpi.it.random;

import io.jmpi.it.random.Comm.Pending;
import io.jmpi.it.random.Injector.Result;
import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.Sync;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Carries out one rank's part in a step on a window. */
final class EpochRunner {
    private final Comm comm;
    private final int rank;
    private final Checker checker;
    private final Step.Epoch step;

    EpochRunner(Comm comm, int rank, Checker checker, Step.Epoch step) {
        this.comm = comm;
        this.rank = rank;
        this.checker = checker;
        this.step = step;
    }

    void run() {
        Storage memory = checker.acquire(step.windows().get(rank));
        Comm.Win window = comm.window(step.flavor(), memory);
        List<Access> accesses = step.accesses();
        int[] unknown = new int[0];
        if (step.fault() != null) {
            unknown = runFaulty(window, memory, accesses.getFirst(), step.fault());
            accesses = accesses.subList(1, accesses.size());
        }
        List<Access> own =
                accesses.stream().filter(access -> access.rank() == rank).toList();
        if (step.sync() == Sync.LOCK || step.sync() == Sync.LOCK_SHARED) {
            for (Access access : own) {
                runEpoch(window, access.target(), List.of(access));
            }
        } else {
            runEpoch(window, 0, own);
        }
        window.free();
        checker.release(memory, memory.spec, unknown);
    }

    private void runEpoch(Comm.Win window, int target, List<Access> accesses) {
        List<Storage> inUse = new ArrayList<>();
        window.begin(step.sync(), target);
        for (Access access : accesses) {
            List<Storage> buffers = acquire(access);
            Pending pending = window.access(access, buffers.get(0), buffers.get(1), buffers.get(2));
            if (access.request()) {
                pending.await(null);
                buffers.forEach(checker::release);
            } else {
                inUse.addAll(buffers);
            }
        }
        window.end(step.sync(), target);
        inUse.forEach(checker::release);
    }

    /** Returns the cells of this rank's window that an access may have left half written when it failed. */
    private int[] runFaulty(Comm.Win window, Storage memory, Access access, Fault fault) {
        Reports reports = new Reports(comm, checker, access.rank(), access.target());
        Outcome outcome = Outcome.DONE;
        if (rank == access.rank()) {
            outcome = makeFaultyAccess(window, memory, access, fault);
            if (rank != access.target()) {
                reports.send(outcome);
            }
        } else if (rank == access.target()) {
            if (rank == fault.rank()) {
                new Injector(fault, comm, memory).strike(_ -> Comm.Ended.PLAINLY);
            }
            outcome = reports.receive();
        }
        return rank == access.target() && outcome != Outcome.DONE
                ? Oracle.cellsAtTarget(access, memory.spec)
                : new int[0];
    }

    /** The lock is exclusive, so the later accesses hang if a fault leaves it held. */
    private Outcome makeFaultyAccess(Comm.Win window, Storage memory, Access access, Fault fault) {
        List<Storage> buffers = acquire(access);
        Access made = fault.kind() == Fault.Kind.BAD_ARGUMENT ? beyondTheWindow(access) : access;
        AtomicBoolean locked = new AtomicBoolean();
        Injector.Call call = _ -> {
            window.begin(Sync.LOCK, access.target());
            locked.set(true);
            return window.access(made, buffers.get(0), buffers.get(1), buffers.get(2));
        };
        Storage exposed = fault.kind() == Fault.Kind.SHORTENED_WINDOW ? memory : buffers.get(fault.atSource() ? 0 : 2);
        Result result =
                rank == fault.rank() ? new Injector(fault, comm, exposed).strike(call) : Injector.asPeer(fault, call);
        buffers.forEach(result.isDone() ? checker::release : checker::releaseUnknown);
        if (locked.get()) {
            window.end(Sync.LOCK, access.target());
        }
        return result.outcome();
    }

    private Access beyondTheWindow(Access access) {
        return new Access(
                access.rank(),
                access.target(),
                access.kind(),
                access.operator(),
                access.request(),
                step.windows().get(access.target()).count(),
                access.layout(),
                access.data(),
                access.expected(),
                access.result());
    }

    private List<Storage> acquire(Access access) {
        return List.of(
                checker.acquire(access.data()), checker.acquire(access.expected()), checker.acquire(access.result()));
    }
}
